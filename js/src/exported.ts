/** The page that `env.export_html` writes: the app on a run that the page itself holds. */

import { mount } from "./mount";
import type { PartName } from "./parts";
import type { Snapshot, State, Transport, Update } from "./protocol";

export interface ExportedRun extends Pick<Snapshot, "messages" | "items"> {
  state: Partial<State>;
  /** Data URLs by id. */
  images: Record<string, string>;
  /** Scripts, which the page runs. They must come from this package, never from a notebook. */
  parts?: Partial<Record<PartName, string>>;
}

export function staticTransport({ state, messages, items, images, parts }: ExportedRun): Transport {
  let tell: ((update: Update) => void) | null = null;
  return {
    readOnly: true,
    send(command) {
      const { view } = command;
      if (command.type === "hello") tell?.({ type: "snapshot", view, number: 0, messages, items });
      if (command.type === "get_image")
        tell?.({ type: "image", view, id: command.id, url: images[command.id] ?? "" });
      if (command.type === "get_part")
        tell?.({ type: "part", view, name: command.name, script: parts?.[command.name] ?? "" });
    },
    listen(listener) {
      tell = listener;
      listener({ type: "state", state });
      return () => (tell = null);
    },
  };
}

/** Does nothing on any other page. An inline script cannot be imported, so the bundle has to start itself. */
export function showExportedRun(): void {
  const data = document.querySelector("body > script#maa-exported-run")?.textContent;
  if (data)
    mount(document.body.appendChild(document.createElement("main")), staticTransport(JSON.parse(data)));
}
