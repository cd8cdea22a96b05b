"""Draw the CPU table for `docs/performance.md`."""

from matplotlib.figure import Figure

PEERS = {
    "tina": ("tina-multi-agent", "#b0b0b0"),
    "floor": ("the bare SDK", "#90caf9"),
    "maa": ("maa-notebook", "#1976d2"),
}


def draw(table, path):
    figure = Figure(figsize=(9, 2), layout="constrained")
    for axes, (workload, row) in zip(figure.subplots(1, len(table), sharey=True), table.items(), strict=True):
        labels, colours = zip(*PEERS.values(), strict=True)
        bars = axes.barh(labels, [row[peer] for peer in PEERS], color=colours)
        axes.bar_label(bars, fmt=lambda value: f"{value:,.0f}" if value >= 10 else f"{value:.1f}", padding=3)
        axes.set(title=workload, xticks=[], xlim=(0, row["tina"] * 1.35))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel("CPU µs for each chunk or tool round (less is better)", fontsize=10)
    figure.savefig(path, dpi=110)
