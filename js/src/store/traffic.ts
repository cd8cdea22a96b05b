import type { BusMessage } from "../protocol";

/** How many messages went from each agent into each other's inbox. Instructions are not counted. */
export class Traffic {
  readonly #bySender = new Map<string, Map<string, number>>();
  readonly #totals = new Map<string, number>();

  add({ role, sender, recipients }: BusMessage): void {
    if (role === "user") return;
    const sent = this.#bySender.get(sender) ?? new Map<string, number>();
    this.#bySender.set(sender, sent);
    for (const recipient of recipients) {
      sent.set(recipient, this.sent(sender, recipient) + 1);
      for (const name of [sender, recipient]) this.#totals.set(name, this.total(name) + 1);
    }
  }

  sent(from: string, to: string): number {
    return this.#bySender.get(from)?.get(to) ?? 0;
  }

  /** Everyone who sent or received anything, in the room or not. */
  parties(): string[] {
    return [...this.#totals.keys()];
  }

  /** Sent and received. */
  total(agent: string): number {
    return this.#totals.get(agent) ?? 0;
  }
}
