import { labels } from "../../labels";
import { Button } from "../common/Button";
import { useView } from "../context";

const words = labels.connection;

/** Says that Python is busy or out of reach, and what that did to an instruction. */
export function ConnectionNotice() {
  const { connection, instructions } = useView().room;
  const [state, outcome] = [connection.state.value, instructions.outcome.value];
  const others = instructions.otherRecipients.value.map((agent) => agent ?? labels.everyone);
  return (
    <>
      {state !== "open" && (
        <div class="maa-notice" data-tone={state === "busy" ? "info" : "bad"}>
          <p>
            <strong>{words.says[state]}</strong> {words.advice[state]}
          </p>
        </div>
      )}
      {(outcome || others.length > 0) && (
        <div class="maa-notice" data-tone={outcome === "arrived" ? "info" : "warn"}>
          <p>
            {outcome && words.instruction[outcome]} {others.length > 0 && words.meantFor(others)}
          </p>
          <Button
            look="flat"
            icon="close"
            label={labels.notices.dismiss}
            onClick={() => instructions.dismiss()}
          />
        </div>
      )}
    </>
  );
}
