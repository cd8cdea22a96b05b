import { labels } from "../../labels";
import { Button } from "../common/Button";
import { useView } from "../context";

const words = labels.connection;

/** Says that Python is busy or out of reach, and what that did to an instruction. */
export function ConnectionNotice() {
  const { connection, instructions } = useView().room;
  const [state, outcome] = [connection.state.value, instructions.outcome.value];
  return (
    <>
      {state !== "open" && (
        <div class="maa-notice" data-tone={state === "busy" ? "info" : "bad"}>
          <p>
            <strong>{words.says[state]}</strong> {words.advice[state]}
          </p>
        </div>
      )}
      {outcome && (
        <div class="maa-notice" data-tone={outcome === "arrived" ? "info" : "warn"}>
          <p>{words.instruction[outcome]}</p>
          <Button
            look="flat"
            icon="close"
            label={labels.notices.dismiss}
            onClick={() => (instructions.outcome.value = null)}
          />
        </div>
      )}
    </>
  );
}
