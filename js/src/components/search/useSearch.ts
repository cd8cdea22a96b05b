import { useLayoutEffect } from "preact/hooks";
import type { Member } from "../../store/family";
import type { Navigation } from "../../store/navigation";
import { Search } from "../../store/search";
import { useView } from "../context";

const searches = new WeakMap<Navigation, Search>();

export function searchOf({ room, navigation }: Member): Search {
  const search = searches.get(navigation) ?? new Search(room, navigation);
  searches.set(navigation, search);
  return search;
}

/** The shown room's search. It follows the run only while a component that called this is on screen. */
export function useSearch(): Search {
  const search = searchOf(useView());
  useLayoutEffect(() => search.follow(), [search]);
  return search;
}
