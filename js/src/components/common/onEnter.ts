/** Safari ends a composition before its Enter arrives, and marks that Enter only with this key code. */
const IME_KEY_CODE = 229;

/** Returns a key handler that acts once for each plain Enter. In a cell, JupyterLab lets no form submit. */
export const onEnter = (act: () => void) => (event: KeyboardEvent) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE) return;
  event.preventDefault();
  if (!event.repeat) act();
};
