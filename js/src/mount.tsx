import { render } from "preact";
import { App } from "./components/App";
import { ViewContext } from "./components/context";
import type { Transport } from "./protocol";
import { Navigation } from "./store/navigation";
import { Room } from "./store/room";

/** Shows the room behind `transport` in `element`. Returns a function that removes it. */
export function mount(element: HTMLElement, transport: Transport): () => void {
  const room = new Room(transport);
  const disconnect = room.connect();
  render(
    <ViewContext.Provider value={{ room, navigation: new Navigation(room) }}>
      <App />
    </ViewContext.Provider>,
    element,
  );
  return () => {
    render(null, element);
    disconnect();
  };
}
