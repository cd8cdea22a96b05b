import { labels } from "../../labels";
import type { Inspection } from "../../protocol";
import type { DraftKey } from "../../store/drafts";
import { Button } from "../common/Button";
import { origin } from "../common/parties";
import { ShowMore } from "../common/ShowMore";
import { useView } from "../context";
import { DraftEditor } from "./DraftEditor";

const PAGE = 20;
const words = labels.inspector;

type QueuedMail = Inspection["queue"][number];

export function Queue({ agent, queue }: { agent: string; queue: QueuedMail[] }) {
  const { drafts } = useView().room;
  const prefix = `mail:${JSON.stringify(agent)}` as const;
  const draftOf = ({ id }: QueuedMail): DraftKey => `${prefix}${id}`;
  const orphans = drafts
    .keys()
    .filter((key) => key.startsWith(prefix) && !queue.some((mail) => draftOf(mail) === key));
  return (
    <fieldset>
      <legend>
        {words.queue} <span class="maa-quiet">{queue.length || words.emptyQueue}</span>
      </legend>
      {orphans.map((draft) => (
        <div key={draft} class="maa-prompt" data-tone="warn">
          <p>{words.mailGone}</p>
          <pre>{drafts.get(draft)}</pre>
          <div class="maa-answers">
            <Button onClick={() => drafts.discard(draft)}>{labels.notices.dismiss}</Button>
          </div>
        </div>
      ))}
      <ShowMore rows={queue} page={PAGE}>
        {(mail) => <QueueEntry key={mail.id} agent={agent} mail={mail} draft={draftOf(mail)} />}
      </ShowMore>
    </fieldset>
  );
}

function QueueEntry({ agent, mail, draft }: { agent: string; mail: QueuedMail; draft: DraftKey }) {
  const { room } = useView();
  const change = (content: string | null) =>
    room.send({ type: "edit_mail", agent, message: mail.id, content });

  function drop() {
    room.drafts.discard(draft);
    change(null);
  }

  return (
    <>
      <div class="maa-line">
        <span>{origin(mail)}</span>
        <Button onClick={drop}>{words.drop}</Button>
      </div>
      <DraftEditor label={words.mailText} draft={draft} saved={mail.content} onSave={change} />
    </>
  );
}
