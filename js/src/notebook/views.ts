/** The views of one widget in a notebook's page, and what the notebook keeps of them. */

import { effect } from "@preact/signals";
import { mountFamily } from "../mount";
import type { State } from "../protocol";
import { Family } from "../store/family";
import { openDock } from "./Dock";
import { fetchImagesToSave } from "./images";
import type { Model, NotebookModel } from "./jupyter";
import { Outputs } from "./outputs";
import { type Bundle, savedCopy } from "./savedCopy";
import { passOnPageShortcut } from "./shortcuts";
import { modelTransport } from "./transport";

/** For a cell that runs again to show its widget again. */
const DOCK_DELAY_MS = 1000;
const SHARE_MS = 2000;

export class Views {
  readonly #model: Model;
  readonly #notebook: NotebookModel | undefined;
  readonly #outputs: Outputs | undefined;
  readonly #families = new Set<Family>();
  /** The widget was on screen before this page was loaded, and no view has replaced that one. */
  #leftBehind: boolean;
  #closeDock: (() => void) | null = null;
  readonly #considerDock = later(DOCK_DELAY_MS, () => this.#dockIfNeeded());
  readonly #share = later(SHARE_MS, () => this.#writeCopy(this.#copy()));

  constructor(model: Model) {
    const { context } = model.widget_manager;
    this.#model = model;
    this.#leftBehind = model.get("_viewed") as boolean;
    this.#notebook = context?.model;
    this.#outputs = context && new Outputs(context.model, model.get("_id") as string);
    context?.ready.then(() => {
      this.#outputs?.revive();
      model.on("change:events", this.#considerDock);
      this.#considerDock();
    });
  }

  /** Shows the room in an output. Returns a function that removes it. */
  async show(model: Model, element: HTMLElement): Promise<(() => void) | undefined> {
    // With no kernel behind it, as in a page from nbconvert, the transcript says more than a view could.
    if ((await model.widget_manager.get_model(model.get("_id") as string)).comm_live === false) return;
    const family = new Family(modelTransport(model));
    const unmount = mountFamily(element, family);
    element.addEventListener("keydown", passOnPageShortcut);
    if (!this.#leftBehind) revealUnderActiveCell(element);
    this.close();
    this.#families.add(family);
    this.#outputs?.saveFrom(() => this.#copy());
    const stopNoting = effect(() => this.#noteChanges(family));
    const stopFetching = this.#outputs && fetchImagesToSave(model, family.origin.room);
    return () => {
      const last = this.#copy();
      stopNoting();
      stopFetching?.();
      unmount();
      this.#families.delete(family);
      if (this.#families.size > 0) return;
      this.#outputs?.saveFrom(null);
      queueMicrotask(() => this.#writeCopy(last)); // Jupyter may be in the middle of changing the cell.
      this.#considerDock();
    };
  }

  close(): void {
    this.#leftBehind = false;
    this.#closeDock?.();
    this.#closeDock = null;
  }

  /** The run, and the forks of it that a view is showing. */
  #copy(): Bundle | null {
    const families = [...this.#families].filter(({ origin }) => origin.room.live.peek());
    const forks = new Map(families.map(({ shown }) => [shown.peek().path, shown.peek().room]));
    const [first] = families;
    if (!first) return null;
    forks.delete(first.origin.path);
    return savedCopy([first.origin.room, ...forks.values()]);
  }

  #writeCopy(copy: Bundle | null): void {
    if (copy) this.#outputs?.write(copy);
  }

  /** So that autosave and the warning on closing know that the file is out of date. */
  #noteChanges({ origin, shown }: Family): void {
    void [origin.room.state.events.value, shown.value.room.state.events.value];
    if (this.#notebook?.collaborative) this.#share();
    else if (this.#notebook) this.#notebook.dirty = true;
  }

  #dockIfNeeded(): void {
    const get = <Key extends keyof State>(key: Key) => this.#model.get(key) as State[Key];
    if (this.#closeDock || this.#families.size > 0 || !this.#model.get("_viewed")) return;
    if (get("pause")?.reason === "superseded" || this.#notebook?.isDisposed) return;
    const working = get("agents").some(({ status }) => status !== "idle" && status !== "error");
    const needed = get("confirmations").length > 0 || (this.#leftBehind && working);
    if (needed && !this.#outputs?.hasView)
      this.#closeDock = openDock(new Family(modelTransport(this.#model)), () => this.close());
  }
}

/** Run All stops at its last cell before that has an output, so a new room there would play out of sight. */
function revealUnderActiveCell(element: HTMLElement): void {
  requestAnimationFrame(() => {
    if (element.closest(".jp-Cell.jp-mod-active")) element.scrollIntoView({ block: "nearest" });
  });
}

/** Returns a function that has `action` run after a delay, once however often it is called meanwhile. */
function later(delay: number, action: () => void): () => void {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      action();
    }, delay);
  };
}
