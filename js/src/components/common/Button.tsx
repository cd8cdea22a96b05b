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
  /** Quick clicks or a held key each count, as when turning pages. */
  repeatable?: boolean;
  onClick: (event: MouseEvent) => void;
  children?: ComponentChildren;
}

/**
 * A double click or a held key acts once. The repeat would do the same thing twice, undo it, or land on
 * whatever has taken this button's place, such as the next call to approve.
 */
export function Button({
  look = "outlined",
  icon,
  label,
  hint,
  disabled,
  pressed,
  repeatable = false,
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
      onClick={(event) => !disabled && (repeatable || event.detail < 2) && onClick(event)}
      onKeyDown={(event) => event.key === "Enter" && event.repeat && !repeatable && event.preventDefault()}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
