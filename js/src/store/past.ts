/** How items and agents stood just after an earlier event. All of it follows from the items' trails. */

import type { AgentSummary, Item, Status } from "../protocol";
import type { Row } from "./transcripts";

export const hadAppeared = (row: Row, position: number) => row.item.peek().trail[0][0] <= position;

export const stageAt = ({ trail }: Item, position: number) => trail.findLast(([at]) => at <= position);

/** The item with the status that it had then, and without what came later. */
export function itemAt(item: Item, position: number): Item {
  const stage = stageAt(item, position) ?? item.trail[0];
  const status = stage[2];
  // Streamed text is not in the log, so there is no telling how much of it had come.
  const unfinished = stage !== item.trail.at(-1) || status === "streaming" || status === "running";
  const edit = item.edits?.find(([at]) => at > position);
  const later: Partial<Record<Item["kind"], object>> = {
    mail: { ...(edit && { edited: edit[1] }) },
    reply: { ...(unfinished && { text: "", reasoning: "", calling: "", error: null }) },
    tool: {
      ...(edit && { arguments: edit[1] }),
      ...(unfinished && { result: "", output: "", images: [], still_running: false }),
    },
  };
  return { ...item, ...(status && { status }), ...later[item.kind] } as Item;
}

const BUSY: Record<string, Status> = {
  streaming: "generating",
  running: "tool_calling",
  confirming: "confirming",
};

/** An agent that has left, as far as its rows do not say more. */
export const departed = (name: string): AgentSummary => ({
  ...{ name, status: "idle", coded: false, peers: null, broadcast: true, model: "", scripted: false },
  ...{ queue: 0, revision: 0, ...UNRECORDED },
});

/** Trails do not tell these, and today's values would pass for the past's. */
const UNRECORDED = { awaiting: [], held: false, tokens: 0, cost: null, error: null, overflow: false };

export function agentAt(agent: AgentSummary, rows: readonly Row[], position: number): AgentSummary {
  let busy: Status | undefined;
  let queue = 0;
  let [failed, onTask, callsWait] = [false, false, false];
  for (const row of rows) {
    const item = row.item.peek();
    const status = stageAt(item, position)?.[2];
    if (status === undefined) continue;
    busy = BUSY[status] ?? busy;
    if (status === "queued") queue++;
    if (status === "pending") callsWait = true;
    if (item.kind === "run") onTask = status === "started";
    if (item.kind === "reply" || item.kind === "run") failed = status === "failed" || status === "error";
  }
  const resting = failed ? "error" : callsWait || (queue > 0 && !agent.coded) ? "waiting" : "idle";
  const status = busy ?? (onTask && agent.coded ? "tool_calling" : resting);
  return { ...agent, ...UNRECORDED, status, queue };
}
