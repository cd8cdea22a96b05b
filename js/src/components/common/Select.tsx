import type { ComponentProps } from "preact";

type Listeners = Pick<ComponentProps<"select">, "onKeyDown" | "onKeyUp" | "onPointerDown" | "onBlur">;

interface Props<Value extends string> extends Listeners {
  label: string;
  value: Value;
  options: readonly (readonly [value: Value, text: string])[];
  onChange: (value: Value) => void;
}

export function Select<Value extends string>({
  label,
  value,
  options,
  onChange,
  ...listeners
}: Props<Value>) {
  return (
    <select
      {...listeners}
      class="maa-field"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as Value)}
    >
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}
