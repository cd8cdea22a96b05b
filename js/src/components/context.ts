import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Family, Member } from "../store/family";

interface View extends Member {
  family: Family;
}

export const ViewContext = createContext<View | null>(null);

export function useView(): View {
  const view = useContext(ViewContext);
  if (view === null) throw new Error("This component must be drawn through mount().");
  return view;
}
