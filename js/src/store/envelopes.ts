/** The transports to a room's forks, whose traffic travels inside the room's own. */

import type { Action, Command, Transport, Update } from "../protocol";

export class Envelopes {
  readonly #listeners = new Map<number, (update: Update) => void>();
  readonly #send: (action: Action) => void;
  #lastSent: { branch: number; command: Command } | null = null;

  constructor(send: (action: Action) => void) {
    this.#send = send;
  }

  transport(branch: number): Transport {
    return {
      send: (command) => {
        if (command.type !== "ping") this.#lastSent = { branch, command };
        this.#send({ type: "branch", branch, command });
      },
      // The whole state comes in answer to hello.
      listen: (listener) => {
        this.#listeners.set(branch, listener);
        return () => this.#listeners.delete(branch);
      },
    };
  }

  deliver(branch: number, update: Update): void {
    this.#listeners.get(branch)?.(update);
  }

  /** What happens to the connection happens to every fork's. */
  deliverToAll(update: Update): void {
    for (const listener of this.#listeners.values()) listener(update);
  }

  /** An envelope that could not be delivered is a refusal of what it held, which the fork's view must hear. */
  refuse(message: string): void {
    if (this.#lastSent === null) return;
    const { branch, command } = this.#lastSent;
    this.deliver(branch, { type: "refusal", view: command.view, command: command.type, message });
  }
}
