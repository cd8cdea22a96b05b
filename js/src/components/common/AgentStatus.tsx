import { labels } from "../../labels";
import type { AgentSummary } from "../../protocol";

export function AgentStatus({ agent: { status, held } }: { agent: AgentSummary }) {
  const onHold = held && (status === "idle" || status === "waiting");
  return (
    <span class="maa-status" data-status={onHold ? "held" : status}>
      {onHold ? labels.agents.held : labels.agents.status[status]}
    </span>
  );
}
