import { labels } from "../../labels";
import { Button } from "../common/Button";
import { Icon } from "../common/Icon";
import { Select } from "../common/Select";
import { useView } from "../context";

const words = labels.forks;

/** Once there is a fork: which run is shown, the way to the others, and who waits for an answer there. */
export function ForkBar() {
  const { family, room, parent, path } = useView();
  const choices = family.choices();
  if (choices.length === 1 && !parent) return null;
  const variable = family.origin.room.state.variable.value;
  const asking = family.members.value.filter(
    (member) =>
      member.room !== room && member.room.connected && member.room.state.confirmations.value.length > 0,
  );
  return (
    <nav class="maa-forks" aria-label={words.title} data-tone={parent ? "fork" : undefined}>
      <Icon name="fork" />
      <Select
        label={words.shown}
        value={path}
        options={choices.map((choice) => [choice.path, choice.name] as const)}
        onChange={(chosen) => choices.find((choice) => choice.path === chosen)?.show()}
      />
      {parent && variable !== null && (
        <span class="maa-quiet">
          {words.inPython} <code>{variable + path}</code>
        </span>
      )}
      <span class="maa-actions" aria-live="polite">
        {asking.map((member) => (
          <Button key={member.path} look="attention" onClick={() => family.attendTo(member)}>
            {words.toApprove(member.room.state.confirmations.value.length, member.room.state.name.value)}
          </Button>
        ))}
      </span>
      {parent && (
        <Button icon="left" onClick={() => (family.shown.value = parent)}>
          {words.back(parent.room.state.name.value)}
        </Button>
      )}
    </nav>
  );
}
