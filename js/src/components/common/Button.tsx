import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./Icon";

interface Props {
  look?: "outlined" | "flat" | "primary" | "attention";
  icon?: IconName;
  /** The accessible name, where the visible content does not give it. */
  label?: string;
  hint?: string;
  disabled?: boolean;
  pressed?: boolean;
  onClick: (event: MouseEvent) => void;
  children?: ComponentChildren;
}

export function Button({
  look = "outlined",
  icon,
  label,
  hint,
  disabled,
  pressed,
  onClick,
  children,
}: Props) {
  return (
    <button
      type="button"
      class="maa-button"
      data-look={look}
      title={hint ?? label}
      aria-label={label}
      aria-pressed={pressed}
      // A button that is really disabled loses the focus, and the notebook would get the next key.
      aria-disabled={disabled}
      onClick={disabled ? undefined : onClick}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
