import { useMemo } from "preact/hooks";
import { labels } from "../../labels";
import { Markdown } from "../../markdown/Markdown";
import { CallReader } from "../../store/calls";
import { AgentName } from "../common/AgentName";
import { LongText } from "../common/LongText";

const words = labels.reply;

/** The tool calls of a reply that is being written, or was cut off. A message among them shows as its text. */
export function Calling({ text, growing }: { text: string; growing: boolean }) {
  const reader = useMemo(() => new CallReader(), []);
  return (
    <>
      {reader.read(text).map(({ source, message }) => (
        <div class="maa-calling">
          {message ? (
            <>
              <div class="maa-caption">
                ▶ {message.recipient && <AgentName name={message.recipient} />}
                <span class="maa-tag">{growing ? words.writing : words.notSent}</span>
              </div>
              <Markdown text={message.content} growing={growing} />
            </>
          ) : (
            <>
              {!growing && <div class="maa-caption">{words.notRun}</div>}
              <LongText text={source} keep={growing ? "end" : "start"} />
            </>
          )}
        </div>
      ))}
    </>
  );
}
