import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Navigation } from "../store/navigation";
import type { Room } from "../store/room";

interface View {
  room: Room;
  navigation: Navigation;
}

export const ViewContext = createContext<View | null>(null);

export function useView(): View {
  const view = useContext(ViewContext);
  if (view === null) throw new Error("This component must be drawn through mount().");
  return view;
}
