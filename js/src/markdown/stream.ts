/** Reads a growing Markdown text in time linear in its length. */

import type { MarkedToken } from "marked";
import { lex } from "./lexer";

/** Once the tail is this long, its finished blocks are set aside and never read again. */
const SECTION_LENGTH = 1_000;
/** A tail this long is one huge block. It is read again only when it has grown by a fixed ratio. */
const HUGE_LENGTH = 6_000;
const HUGE_GROWTH = 1.1;

export interface Reading {
  /** Runs of blocks. Each keeps its identity for as long as it does not change. */
  sections: readonly MarkedToken[][];
  /** The end of a huge block, to show as plain text until it is read. */
  unread: string;
}

export class MarkdownStream {
  #text = "";
  #finished: MarkedToken[][] = [];
  /** The source after the finished sections, of which `#readLength` characters are read into `#open`. */
  #tail = "";
  #open: MarkedToken[] = [];
  #readLength = 0;

  readonly #lex: typeof lex;

  constructor(lexer = lex) {
    this.#lex = lexer;
  }

  /** `text` is the whole text so far. If it does not continue the last one, reading starts over. */
  read(text: string, growing: boolean): Reading {
    if (!text.startsWith(this.#text)) {
      this.#text = this.#tail = "";
      this.#finished = [];
      this.#open = [];
      this.#readLength = 0;
    }
    // The lexer would drop carriage returns too, and then its tokens would not add up to the source.
    this.#tail += text.slice(this.#text.length).replaceAll("\r", "");
    this.#text = text;

    const end = growing ? this.#worthReading() : this.#tail.length;
    if (end > this.#readLength) {
      this.#open = this.#lex(this.#tail.slice(0, end));
      this.#readLength = end;
      if (growing && end > SECTION_LENGTH) this.#setAsideFinishedBlocks();
    }
    return { sections: [...this.#finished, this.#open], unread: this.#tail.slice(this.#readLength) };
  }

  #worthReading(): number {
    if (this.#readLength < HUGE_LENGTH) return this.#tail.length;
    const due = this.#readLength * HUGE_GROWTH;
    if (this.#tail.length < due) return this.#readLength;
    // Stopping at the end of a line hides the seam between the read and the unread text.
    const lineEnd = this.#tail.lastIndexOf("\n") + 1;
    return lineEnd > (this.#readLength + due) / 2 ? lineEnd : this.#tail.length;
  }

  /** The last block can still join the one before it, as "2" does when it becomes "2. item". */
  #setAsideFinishedBlocks(): void {
    const starts = this.#open.flatMap(({ type }, index) => (type === "space" ? [] : index));
    const finished = this.#open.slice(0, starts.at(-2) ?? 0);
    const source = finished.map(({ raw }) => raw).join("");
    if (!source.endsWith("\n") || !this.#tail.startsWith(source)) return;
    this.#finished.push(finished);
    this.#open = this.#open.slice(finished.length);
    this.#tail = this.#tail.slice(source.length);
    this.#readLength -= source.length;
  }
}
