/** A fork's commands and updates travel inside others, under `command` and `update`. */

import type { Command, Update } from "../protocol";

/** Returns the innermost message. */
export function opened<Message extends object>(message: Message, key: "command" | "update"): Message {
  const inner = (message as Record<string, Message | undefined>)[key];
  return inner ? opened(inner, key) : message;
}

/** Puts `update` in the envelopes that `sent` went in, so that it reaches the same view. */
export function addressedLike(sent: Command, update: Update): Update {
  const { command, ...envelope } = sent as { command?: Command };
  return command ? ({ ...envelope, update: addressedLike(command, update) } as unknown as Update) : update;
}
