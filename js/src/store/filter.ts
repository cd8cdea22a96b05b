import type { BusMessage } from "../protocol";

/** What the search, the history and the graph of one view are narrowed to. */
export interface MessageFilter {
  phrase: string;
  /** An agent that sent or received the message, or in whose pane the phrase is. */
  agent: string | null;
}

export const NO_FILTER: MessageFilter = { phrase: "", agent: null };

export const involves = ({ sender, recipients }: BusMessage, agent: string | null) =>
  agent === null || sender === agent || recipients.includes(agent);
