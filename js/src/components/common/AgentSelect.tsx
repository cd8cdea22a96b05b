import { useView } from "../context";
import { Select } from "./Select";

interface Props {
  label: string;
  /** The text of the choice that names no agent. */
  nobody: string;
  value: string | null;
  onChange: (agent: string | null) => void;
}

export function AgentSelect({ label, nobody, value, onChange }: Props) {
  const names = useView().room.agentNames.value;
  // An agent that left stays chosen, so that what was meant for it never goes to everyone.
  const choices = value === null || names.includes(value) ? names : [...names, value];
  return (
    <Select
      label={label}
      value={value ?? ""}
      options={[["", nobody], ...choices.map((name) => [name, name] as const)]}
      onChange={(name) => onChange(name || null)}
    />
  );
}
