import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { labels } from "../../labels";
import { Button } from "../common/Button";
import { onEnter } from "../common/onEnter";
import { Select } from "../common/Select";

interface Props<Value extends string> {
  label: string;
  value: Value;
  /** The most permissive first, so that no way from one to another leads through a looser one. */
  options: readonly (readonly [value: Value, text: string])[];
  onChange: (value: Value) => void;
}

/**
 * A menu whose choice can set a waiting call off. On a closed menu each arrow key or letter is a choice,
 * so a looser one that is made that way waits for Enter or Apply.
 */
export function PermissionSelect<Value extends string>({ label, value, options, onChange }: Props<Value>) {
  const [proposed, setProposed] = useState<Value | null>(null);
  const keyIsDown = useRef(false);
  useLayoutEffect(() => setProposed(null), [value]);
  const strictness = (choice: Value) => options.findIndex(([option]) => option === choice);

  function choose(choice: Value) {
    const waits = keyIsDown.current && strictness(choice) < strictness(value);
    setProposed(waits ? choice : null);
    if (!waits) onChange(choice);
  }

  function apply() {
    if (proposed !== null) onChange(proposed);
  }

  function noteKey(event: KeyboardEvent) {
    keyIsDown.current = true;
    if (proposed !== null) onEnter(apply)(event);
  }

  const release = () => (keyIsDown.current = false);
  return (
    <span class="maa-permission">
      <Select
        label={label}
        value={proposed ?? value}
        options={options}
        onChange={choose}
        onKeyDown={noteKey}
        onKeyUp={release}
        onPointerDown={release}
        onBlur={release}
      />
      {proposed !== null && (
        <Button look="primary" onClick={apply}>
          {labels.permissions.apply}
        </Button>
      )}
    </span>
  );
}
