/** The images that panes show. Frames carry only their ids, and each is fetched when it is first wanted. */

import { type ReadonlySignal, type Signal, signal } from "@preact/signals";

/** Any other URL could reach the network or, as SVG, hold a script. */
const RASTER_DATA = /^data:image\/(png|jpeg|gif|webp);base64,/;

/** A data URL, undefined until one comes, or null if what came is not allowed. */
type Source = string | null | undefined;

export class Images {
  readonly #sources = new Map<string, Signal<Source>>();
  readonly #unanswered = new Set<string>();
  readonly #ask: (id: string) => void;

  constructor(ask: (id: string) => void) {
    this.#ask = ask;
  }

  source(id: string): ReadonlySignal<Source> {
    return this.#source(id);
  }

  fetch(id: string): void {
    if (this.#unanswered.has(id) || this.#source(id).peek() !== undefined) return;
    this.#unanswered.add(id);
    this.#ask(id);
  }

  receive(id: string, url: string): void {
    if (this.#unanswered.delete(id)) this.#source(id).value = RASTER_DATA.test(url) ? url : null;
  }

  /** For after a break in the connection, in which a question or its answer may have been lost. */
  askAgain(): void {
    for (const id of this.#unanswered) this.#ask(id);
  }

  #source(id: string): Signal<Source> {
    const source = this.#sources.get(id) ?? signal<Source>();
    this.#sources.set(id, source);
    return source;
  }
}
