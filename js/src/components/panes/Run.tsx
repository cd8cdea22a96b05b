/** What an orchestrator gave an agent, what the agent's code asked its model, and how the run ended. */

import { labels } from "../../labels";
import { Markdown } from "../../markdown/Markdown";
import type { PromptItem, RunItem } from "../../protocol";
import { LongText } from "../common/LongText";
import { Thumbnails } from "../common/Thumbnails";

/** A task or a prompt is often a page of data, which would push the answer out of a small pane. */
const INPUT_LINES = 4;
const OUTCOME_LINES = 12;
const LINE_LENGTH = 50;

/** `explained` says that the pane shows this run's error elsewhere. */
export function Run({ item: { status, text }, explained }: { item: RunItem; explained: boolean }) {
  const isProse = status === "ok" && !/^[[{]/.test(text);
  return (
    <div class="maa-run" data-status={status}>
      <strong class="maa-caption">{labels.run[status]}</strong>
      {isProse && <Markdown text={text} />}
      {!isProse && text && !explained && (
        <Opening text={text} lines={status === "started" ? INPUT_LINES : OUTCOME_LINES} />
      )}
    </div>
  );
}

export function Prompt({ item: { text, images } }: { item: PromptItem }) {
  return (
    <div class="maa-run" data-status="asked">
      <strong class="maa-caption">{labels.run.prompt}</strong>
      <Opening text={text} lines={INPUT_LINES} />
      <Thumbnails ids={images} />
    </div>
  );
}

function Opening({ text, lines }: { text: string; lines: number }) {
  const limit = Math.min(lines * LINE_LENGTH, text.split("\n", lines).join("\n").length);
  return <LongText text={text} limit={limit} />;
}
