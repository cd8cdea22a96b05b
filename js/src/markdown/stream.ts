/** Reads a growing Markdown text in time linear in its length. */

import type { Block } from "./tree";

/** Once the tail is this long, its finished blocks are set aside and never read again. */
const SECTION_LENGTH = 1_000;
/** A tail this long is one huge block. It is read again only when it has grown by a fixed ratio. */
const HUGE_LENGTH = 6_000;
const HUGE_GROWTH = 1.1;

export interface Reading {
  /** Runs of blocks. Each keeps its identity for as long as it does not change. */
  sections: readonly Block[][];
  /** The end of a huge block, to show as plain text until it is read. */
  unread: string;
}

export class MarkdownStream {
  #text = "";
  #finished: Block[][] = [];
  /** The source after the finished sections, of which `#readLength` characters are read into `#open`. */
  #tail = "";
  #open: Block[] = [];
  #readLength = 0;

  readonly #lex: (source: string) => Block[];

  constructor(lex: (source: string) => Block[]) {
    this.#lex = lex;
  }

  /** `text` is the whole text so far. If it does not continue the last one, reading starts over. */
  read(text: string, growing: boolean): Reading {
    if (!text.startsWith(this.#text)) {
      this.#text = this.#tail = "";
      this.#finished = [];
      this.#open = [];
      this.#readLength = 0;
    }
    // The lexer knows one line end. The two halves of another may come in different chunks.
    const halfSeen = this.#text.endsWith("\r") && text[this.#text.length] === "\n";
    this.#tail += text.slice(this.#text.length + Number(halfSeen)).replace(/\r\n?/g, "\n");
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

  /**
   * The last block can still join the one before it, as "2" does when it becomes "2. item". And only a blank
   * line surely ends a formula, whose lines may look like blocks until it closes.
   */
  #setAsideFinishedBlocks(): void {
    const lastStart = this.#open.findLastIndex(({ node }) => node !== null);
    const lastGap = this.#open.findLastIndex(({ node }, index) => node === null && index < lastStart - 1);
    const finished = this.#open.slice(0, lastGap + 1);
    const source = finished.map((block) => block.source).join("");
    if (!source.endsWith("\n") || !this.#tail.startsWith(source)) return;
    this.#finished.push(finished);
    this.#open = this.#open.slice(finished.length);
    this.#tail = this.#tail.slice(source.length);
    this.#readLength -= source.length;
  }
}
