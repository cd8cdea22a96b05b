interface Props {
  label: string;
  hint?: string;
  pressed?: boolean;
  onClick: () => void;
}

/** A small button beside what was said. Its label is drawn by CSS, so that a selection or a search never takes it in. */
export function TextButton({ label, hint, pressed, onClick }: Props) {
  return (
    <button
      type="button"
      class="maa-text-button"
      aria-label={label}
      title={hint}
      aria-pressed={pressed}
      onClick={onClick}
    />
  );
}
