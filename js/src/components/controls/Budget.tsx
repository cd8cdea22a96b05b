import { formatCost, formatCount, labels } from "../../labels";
import { useView } from "../context";

const words = labels.toolbar;

/** What the whole run has used and, apart from that, how near the next pause at a limit is. */
export function Budget() {
  const { room } = useView();
  const budget = room.state.budget.value;
  const { total, cost, limits } = budget;
  const limited = (["llm_calls", "tokens"] as const).filter((name) => limits[name] !== null);
  return (
    <span class="maa-budget">
      <span class="maa-totals" title={words.totalsHint}>
        {words.totals(total.llm_calls, total.tokens)}
        {cost !== null && " · "}
        {cost !== null && <span>{words.cost(formatCost(cost))}</span>}
      </span>
      {!room.readOnly && limited.length > 0 && (
        <span class="maa-allowance" title={words.allowanceHint}>
          {words.allowance}
          {limited.map((name) => (
            <Meter used={budget[name]} limit={limits[name] as number} unit={words.units[name]} />
          ))}
        </span>
      )}
    </span>
  );
}

function Meter({ used, limit, unit }: { used: number; limit: number; unit: string }) {
  return (
    <span class="maa-meter" style={{ "--maa-used": `${(100 * used) / limit}%` }}>
      {`${formatCount(used)} / ${formatCount(limit)} ${unit}`}
    </span>
  );
}
