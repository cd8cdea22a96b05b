import { labels } from "../../labels";
import type { AgentSummary } from "../../protocol";

export function AgentStatus({ agent: { status, held, coded } }: { agent: AgentSummary }) {
  const onHold = held && (status === "idle" || status === "waiting");
  const word = coded && status === "tool_calling" ? labels.agents.computing : labels.agents.status[status];
  return (
    <span class="maa-status" data-status={onHold ? "held" : status}>
      {onHold ? labels.agents.held : word}
    </span>
  );
}
