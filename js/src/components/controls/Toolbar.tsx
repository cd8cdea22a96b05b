import { useSignal } from "@preact/signals";
import { formatCost, formatCount, labels } from "../../labels";
import { Button } from "../common/Button";
import { useView } from "../context";
import { BreakpointsDialog } from "./BreakpointsDialog";
import { PermissionsDialog } from "./PermissionsDialog";

export function Toolbar() {
  const { room } = useView();
  return (
    <div class="maa-bar maa-toolbar">
      <span class="maa-name">{room.state.name.value}</span>
      {room.readOnly ? (
        <>
          <span class="maa-tag">{labels.toolbar.readOnly}</span>
          <Budget />
        </>
      ) : (
        <Controls />
      )}
    </div>
  );
}

function Controls() {
  const { room } = useView();
  const { paused, breakpoints } = room.state;
  const dialog = useSignal<"breakpoints" | "permissions" | null>(null);
  const closeDialog = () => (dialog.value = null);
  const words = labels.toolbar;
  return (
    <>
      <Button
        look="flat"
        icon={paused.value ? "play" : "pause"}
        onClick={() => room.send({ type: paused.value ? "resume" : "pause" })}
      >
        {paused.value ? words.resume : words.pause}
      </Button>
      <Button
        look="flat"
        icon="step"
        hint={words.stepHint}
        onClick={() => room.send({ type: "step", agent: null })}
      >
        {words.step}
      </Button>
      <Button look="flat" icon="stop" onClick={() => room.send({ type: "interrupt", agent: null })}>
        {words.interruptAll}
      </Button>
      <Budget />
      <Button
        look="flat"
        icon="breakpoint"
        label={`${labels.breakpoints.title} ${breakpoints.value.length || ""}`.trim()}
        onClick={() => (dialog.value = "breakpoints")}
      >
        <span class="maa-if-wide">{labels.breakpoints.title}</span>
        <span class="maa-count">{breakpoints.value.length || null}</span>
      </Button>
      <Button
        look="flat"
        icon="lock"
        label={labels.permissions.title}
        onClick={() => (dialog.value = "permissions")}
      >
        <span class="maa-if-wide">{labels.permissions.title}</span>
      </Button>
      {dialog.value === "breakpoints" && <BreakpointsDialog onClose={closeDialog} />}
      {dialog.value === "permissions" && <PermissionsDialog onClose={closeDialog} />}
    </>
  );
}

function Budget() {
  const { llm_calls, tokens, cost, limits } = useView().room.state.budget.value;
  return (
    <span class="maa-budget" title={labels.toolbar.budgetHint}>
      <Usage used={llm_calls} limit={limits.llm_calls} unit={labels.toolbar.calls} />
      <Usage used={tokens} limit={limits.tokens} unit={labels.toolbar.tokens} />
      {cost !== null && <span title={labels.toolbar.costHint}>{labels.toolbar.cost(formatCost(cost))}</span>}
    </span>
  );
}

function Usage({ used, limit, unit }: { used: number; limit: number | null; unit: string }) {
  if (limit === null) return <span>{`${formatCount(used)} ${unit}`}</span>;
  return (
    <span class="maa-meter" style={{ "--maa-used": `${(100 * used) / limit}%` }}>
      {`${formatCount(used)} / ${formatCount(limit)} ${unit}`}
    </span>
  );
}
