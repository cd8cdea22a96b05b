import { rosterOf } from "../../store/roster";
import { useView } from "../context";

/** Returns the attributes that give an element, and all inside it, an agent's `--maa-agent` colours. */
export function useAgentColor(name: string | null) {
  const roster = rosterOf(useView().room);
  const hue = name === null ? undefined : roster.hue(name);
  return { "data-agent": hue === undefined ? "none" : "", style: { "--maa-hue": hue } };
}

/** An agent's name in its colour. Short of room, it gives up first what it shares with other names. */
export function AgentName({ name, title = name }: { name: string; title?: string }) {
  const parts = rosterOf(useView().room).parts(name);
  // A screen reader would take each part for a word.
  const whole = parts.length > 1 && ({ role: "img", "aria-label": name } as const);
  return (
    <span class="maa-agent-name" title={title} {...useAgentColor(name)} {...whole}>
      {parts.map(([text, essential]) => (
        <span data-essential={essential ? "" : undefined}>{text}</span>
      ))}
    </span>
  );
}
