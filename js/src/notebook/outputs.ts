/**
 * A widget has two outputs in its cell: the live view, and a transcript that a live view hides. A file must
 * have only the transcript, because Jupyter shows an error for a view whose kernel is gone.
 */

import type { NotebookModel, Output, OutputArea } from "./jupyter";
import type { Bundle } from "./savedCopy";

const VIEW = "application/vnd.jupyter.widget-view+json";
/** Each widget runs its own copy of this script, and they share one notebook. */
const COPIERS = Symbol.for("maa-notebook.copiers");

/** Returns the transcript of what is on screen, or null if Python's is all that there is. */
type Copier = () => Bundle | null;

const liveId = ({ data }: Output) => (data?.[VIEW] as { model_id: string } | undefined)?.model_id;
const savedId = ({ metadata }: Output) => (metadata?.maa_notebook as { widget: string } | undefined)?.widget;

/** Returns one cell's outputs as they should be saved: each transcript up to date, in its view's place. */
export function forFile(outputs: Output[], copiers: ReadonlyMap<string | undefined, Copier>): Output[] {
  return outputs.flatMap((output) => {
    const id = liveId(output) ?? savedId(output);
    const transcript = id && outputs.find((other) => savedId(other) === id);
    if (!transcript) return output;
    if (!liveId(output) && outputs.some((other) => liveId(other) === id)) return [];
    return { ...transcript, data: copiers.get(id)?.() ?? transcript.data };
  });
}

/** JupyterLab has no hook that can change what is saved and leave the page alone, so this wraps `toJSON`. */
function copiersOf(notebook: NotebookModel & { [COPIERS]?: Map<string, Copier> }): Map<string, Copier> {
  if (notebook[COPIERS]) return notebook[COPIERS];
  const copiers = new Map<string, Copier>();
  const toJSON = notebook.toJSON.bind(notebook);
  notebook.toJSON = () => {
    const file = toJSON();
    for (const cell of file.cells) cell.outputs &&= forFile(cell.outputs, copiers);
    return file;
  };
  notebook[COPIERS] = copiers;
  return copiers;
}

/** One widget's outputs in a notebook. */
export class Outputs {
  readonly #notebook: NotebookModel;
  readonly #id: string;
  readonly #copiers: Map<string, Copier>;

  constructor(notebook: NotebookModel, id: string) {
    this.#notebook = notebook;
    this.#id = id;
    this.#copiers = copiersOf(notebook);
  }

  get hasView(): boolean {
    return this.#areas().some((area) => this.#hasView(area));
  }

  /** Sets where each save gets the transcript from. With null, it takes the one in the cell. */
  saveFrom(copier: Copier | null): void {
    if (copier) this.#copiers.set(this.#id, copier);
    else this.#copiers.delete(this.#id);
  }

  write(data: Bundle): void {
    for (const area of this.#areas()) {
      for (const [index, output] of this.#transcripts(area)) area.set(index, { ...output, data });
    }
  }

  /** Puts the live view back in each cell that was saved with the transcript alone. */
  revive(): void {
    const view = { version_major: 2, version_minor: 0, model_id: this.#id };
    for (const area of this.#areas().filter((area) => !this.#hasView(area))) {
      for (const [index, transcript] of this.#transcripts(area)) {
        area.set(index, { output_type: "display_data", data: { [VIEW]: view }, metadata: {} });
        area.add(transcript);
        // This output was made here, and is not from the file. The rest of the cell stays untrusted.
        if (!area.trusted) Object.assign(area.get(index), { trusted: true }).setData({});
      }
    }
  }

  #hasView(area: OutputArea): boolean {
    return area.toJSON().some((output) => liveId(output) === this.#id);
  }

  #transcripts(area: OutputArea): [number, Output][] {
    return [...area.toJSON().entries()].filter(([, output]) => savedId(output) === this.#id);
  }

  #areas(): OutputArea[] {
    return this.#notebook.isDisposed ? [] : [...this.#notebook.cells].flatMap(({ outputs }) => outputs ?? []);
  }
}
