/**
 * The app keeps its keys from the notebook, where a typed "dd" would delete a cell. This gives Jupyter back
 * the shortcuts of the whole page, such as Ctrl+S, by pressing them again on the page's body.
 */
export function passOnPageShortcut(event: KeyboardEvent): void {
  // Windows reports AltGr, which types letters, as Ctrl+Alt.
  if (event.defaultPrevented || event.altKey || !(event.ctrlKey || event.metaKey)) return;
  if (!document.body.dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
}
