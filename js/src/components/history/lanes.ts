/** Where each party stands in the sequence diagram. */

import { labels } from "../../labels";
import type { BusMessage } from "../../protocol";

export const MAX_LANES = 16;

/** An agent's name, or null for the person who gives instructions. */
type Party = string | null;

const senderOf = ({ role, sender }: BusMessage): Party => (role === "user" ? null : sender);

export class Lanes {
  readonly titles: string[];
  readonly #index = new Map<Party, number>();

  /** Parties stand in the order in which they first appear. Those past the last lane share it. */
  constructor(messages: readonly BusMessage[]) {
    const parties = new Set<Party>();
    for (const message of messages) {
      parties.add(senderOf(message));
      for (const recipient of message.recipients) parties.add(recipient);
      if (parties.size > MAX_LANES) break;
    }
    const crowded = parties.size > MAX_LANES;
    const named = [...parties].slice(0, crowded ? MAX_LANES - 1 : MAX_LANES);
    for (const party of named) this.#index.set(party, this.#index.size);
    this.titles = named.map((party) => party ?? labels.mail.instruction);
    if (crowded) this.titles.push(labels.history.others);
  }

  route(message: BusMessage): { from: number; to: number[] } {
    const lane = (party: Party) => this.#index.get(party) ?? MAX_LANES - 1;
    return { from: lane(senderOf(message)), to: [...new Set(message.recipients.map(lane))] };
  }
}
