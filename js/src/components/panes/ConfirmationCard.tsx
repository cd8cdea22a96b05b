import { labels } from "../../labels";
import type { Confirmation } from "../../protocol";
import { AnswerButton } from "../common/AnswerButton";
import { Button } from "../common/Button";
import { TextArea } from "../common/TextArea";
import { useView } from "../context";

const words = labels.confirmation;

export function ConfirmationCard({ confirmation }: { confirmation: Confirmation }) {
  const { drafts } = useView().room;
  const { id, tool } = confirmation;
  const edited = drafts.get(`arguments:${id}`);
  const to = [confirmation];
  return (
    <fieldset class="maa-prompt" data-tone="warn" aria-label={words.question(tool)}>
      <div class="maa-line">
        <strong>{words.question(tool)}</strong>
        {edited !== undefined && (
          <Button look="flat" onClick={() => drafts.discard(`arguments:${id}`)}>
            {words.undoEdit}
          </Button>
        )}
      </div>
      <TextArea
        code
        label={labels.tool.arguments}
        value={edited ?? confirmation.arguments}
        onInput={(text) => drafts.set(`arguments:${id}`, text)}
      />
      <input
        class="maa-field"
        aria-label={words.reason}
        placeholder={words.reason}
        value={drafts.get(`reason:${id}`) ?? ""}
        onInput={(event) => drafts.set(`reason:${id}`, event.currentTarget.value)}
      />
      <div class="maa-answers">
        <AnswerButton to={to} allow look="primary">
          {words.allow}
        </AnswerButton>
        <AnswerButton to={to} allow remember>
          {words.alwaysAllow}
        </AnswerButton>
        <AnswerButton to={to}>{words.deny}</AnswerButton>
        <AnswerButton to={to} remember>
          {words.alwaysDeny}
        </AnswerButton>
      </div>
    </fieldset>
  );
}
