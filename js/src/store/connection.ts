/** Whether Python still hears one view, which the view finds out by pinging it. */

import { computed, signal } from "@preact/signals";
import type { ConnectionState } from "../protocol";

export const PING_MS = 1500;
/** Pings are counted, and not seconds, so that a page that was frozen does not blame Python. */
export const PINGS_BEFORE_SILENT = 3;
/** Jupyter counts pings as activity. A forgotten tab must not keep a hub from stopping its server. */
export const PINGS_WITHOUT_ACTIVITY = 400;
const SIGNS_OF_A_PERSON = ["pointermove", "keydown", "focus"];

export class Connection {
  /** "silent": pings go unanswered, and the transport does not know why. */
  readonly state = signal<ConnectionState | "silent">("open");
  /** What the view shows is the present, as far as it can tell. */
  readonly up = computed(() => this.state.value === "open" || this.state.value === "busy");
  readonly #ping: () => void;
  readonly #onDown: () => void;
  #unanswered = 0;
  #sinceActivity = 0;

  /** `onDown` is called each time that the connection is found to be down. */
  constructor(ping: () => void, onDown: () => void) {
    this.#ping = ping;
    this.#onDown = onDown;
  }

  /** Nothing that is sent now can arrive. */
  get closed(): boolean {
    const state = this.state.peek();
    return state === "lost" || state === "gone";
  }

  /** Starts to ping. Returns a function that stops. */
  watch(): () => void {
    const timer = setInterval(() => this.#check(), PING_MS);
    for (const sign of SIGNS_OF_A_PERSON) window.addEventListener(sign, this.noteActivity, true);
    return () => {
      clearInterval(timer);
      for (const sign of SIGNS_OF_A_PERSON) window.removeEventListener(sign, this.noteActivity, true);
    };
  }

  readonly noteActivity = (): void => {
    this.#sinceActivity = 0;
  };

  report(state: ConnectionState | "silent"): void {
    this.#unanswered = 0;
    this.state.value = state;
    if (this.closed) this.#onDown();
  }

  /** The transport has a new connection. Only a pong proves that it works. */
  reopen(): void {
    this.report(this.up.peek() ? "open" : "silent");
  }

  #check(): void {
    if (this.closed || this.#sinceActivity++ >= PINGS_WITHOUT_ACTIVITY) return;
    if (this.#unanswered++ >= PINGS_BEFORE_SILENT) {
      this.state.value = "silent";
      this.#onDown();
    }
    this.#ping();
  }
}
