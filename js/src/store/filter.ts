import type { BusMessage } from "../protocol";

export interface MessageFilter {
  /** Words that must all occur, in any order and any case. */
  words: string;
  /** An agent that sent or received the message. */
  agent: string | null;
}

export const NO_FILTER: MessageFilter = { words: "", agent: null };

export function filterMessages(
  messages: readonly BusMessage[],
  filter: MessageFilter,
): readonly BusMessage[] {
  const { agent } = filter;
  const words = filter.words.toLowerCase().match(/\S+/g);
  const involved =
    agent === null
      ? messages
      : messages.filter(({ sender, recipients }) => sender === agent || recipients.includes(agent));
  if (words === null) return involved;
  return involved.filter(({ sender, recipient, topic, content, payload }) => {
    const text = [sender, recipient, topic, content, payload].join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
