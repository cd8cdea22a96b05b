/** Finds the messages in tool calls that are still being written, in time linear in their length. */

export interface StreamedCall {
  /** As it was streamed: the tool's name, a space, and its arguments so far. */
  source: string;
  /** Set for a `send_message` that has nothing else in it so far. */
  message: { content: string; recipient?: string } | null;
}

/** Outside a string: a run of ordinary characters, or one that has a meaning. */
const BETWEEN_STRINGS = /[^"{}[\]:,]+|./y;
/** Inside one. An escape that has not come whole matches nothing, and so waits for the next chunk. */
const IN_STRING = /[^"\\]+|\\u[\da-fA-F]{4}|\\[^u]|\\u(?![\da-fA-F]{0,3}$)|"/y;

export class CallReader {
  #read = "";
  #calls: StreamedCall[] = [];
  #ended = true;
  #depth = 0;
  #inString = false;
  /** The argument's name so far, and whether its value has begun. */
  #key = "";
  #inValue = false;

  /** `text` is all of a reply's calls so far. If it does not continue the last one, reading starts over. */
  read(text: string): readonly StreamedCall[] {
    if (!text.startsWith(this.#read)) this.#startOver();
    let at = this.#read.length;
    for (;;) {
      const pattern = this.#inString ? IN_STRING : BETWEEN_STRINGS;
      pattern.lastIndex = at;
      const [piece] = pattern.exec(text) ?? [];
      if (piece === undefined) break;
      at += piece.length;
      this.#take(piece);
    }
    this.#read = text.slice(0, at);
    return this.#calls;
  }

  #startOver(): void {
    this.#read = "";
    this.#calls = [];
    this.#ended = true;
    this.#depth = 0;
    this.#inString = false;
  }

  #take(piece: string): void {
    if (this.#ended) this.#calls.push({ source: "", message: null });
    this.#ended = false;
    const call = this.#calls.at(-1) as StreamedCall;
    if (piece === '"') this.#inString = !this.#inString;
    else if (this.#inString) this.#takeText(call, unescaped(piece));
    else this.#takeStructure(call, piece);
    call.source += piece;
  }

  #takeText(call: StreamedCall, text: string): void {
    const { message } = call;
    if (!message) return;
    if (!this.#inValue) this.#key += text;
    else if (this.#key === "content" || this.#key === "recipient")
      message[this.#key] = (message[this.#key] ?? "") + text;
    else call.message = null;
  }

  #takeStructure(call: StreamedCall, piece: string): void {
    if (piece === "{" || piece === "[") {
      const startsMessage = ++this.#depth === 1 && call.source.trim() === "send_message";
      if (startsMessage) call.message = { content: "" };
    } else if (piece === "}" || piece === "]") {
      this.#depth = Math.max(this.#depth - 1, 0);
      this.#ended = this.#depth === 0;
    } else if (piece !== ":" && piece !== "," && !/^[\snul]*$/.test(piece)) {
      call.message = null; // A value that is neither text nor null.
    }
    if (piece === ":") this.#inValue = true;
    if (this.#depth === 1 && (piece === "{" || piece === ",")) [this.#key, this.#inValue] = ["", false];
  }
}

function unescaped(piece: string): string {
  return /^\\(?:["\\/bfnrt]|u.{4})$/.test(piece) ? JSON.parse(`"${piece}"`) : piece;
}
