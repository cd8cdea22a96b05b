/** The images that wait in the composer. */

import { signal } from "@preact/signals";
import { labels } from "../labels";

export const MOST_IMAGES = 20;
/** Base64 adds a third, and Jupyter closes a socket that carries a message of more than 10 MiB. */
export const MOST_MEGABYTES = 7;
const LARGEST_INSTRUCTION_BYTES = 10_000_000;

/** How each type's bytes begin. A file's own type comes only from its name. */
const SIGNATURES = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
};
export const IMAGE_TYPES = Object.keys(SIGNATURES);

const words = labels.attachments;

export interface Attachment {
  name: string;
  size: number;
  /** A data URL. */
  url: string;
}

export const base64Of = (url: string) => url.slice(url.indexOf(",") + 1);

export class Attachments {
  readonly images = signal<readonly Attachment[]>([]);
  /** How many pastes, drops or picks are still being read. To send now would leave them behind. */
  readonly reading = signal(0);
  /** Why files were left out, or why the instruction was not sent. */
  readonly problem = signal<string | null>(null);
  #lastRead: Promise<unknown> = Promise.resolve();

  /** Attaches each file that is an image and fits, in the order given, and says why the others are not. */
  async add(files: readonly File[]): Promise<void> {
    this.problem.value = null;
    this.reading.value++;
    this.#lastRead = this.#lastRead.then(() => this.#addInTurn(files));
    await this.#lastRead;
    this.reading.value--;
  }

  remove(image: Attachment): void {
    this.images.value = this.images.value.filter((other) => other !== image);
    this.problem.value = null;
  }

  /** Hands over the images to go with `text` or, if that is too much for one message, keeps them. */
  take(text: string): readonly Attachment[] | null {
    const images = this.images.value;
    const bytes = images.reduce((sum, { url }) => sum + url.length, new Blob([JSON.stringify(text)]).size);
    const excess = excessOf(images) ?? (bytes > LARGEST_INSTRUCTION_BYTES ? words.tooLong : null);
    this.problem.value = excess && `${labels.notices.refused.instruct} ${excess}`;
    if (excess) return null;
    this.images.value = [];
    return images;
  }

  async #addInTurn(files: readonly File[]): Promise<void> {
    const leftOut = new Map<string, string[]>();
    for (const file of files) {
      const reason = await this.#attach(file).catch(() => words.unreadable);
      if (reason) leftOut.set(reason, [...(leftOut.get(reason) ?? []), file.name]);
    }
    const lines = [...leftOut].map(([reason, names]) => `${words.leftOut(names)} ${reason}`);
    if (lines.length > 0) this.problem.value = lines.join("\n");
  }

  /** Returns the reason, if the file is left out. No more than its first bytes are read in that case. */
  async #attach(file: File): Promise<string | null> {
    const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 12).arrayBuffer()));
    const [type] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
    if (!type) return words.wrongType;
    const excess = excessOf([...this.images.value, file]);
    if (excess) return excess;
    const url = await dataUrlOf(new Blob([file], { type }));
    this.images.value = [...this.images.value, { name: file.name, size: file.size, url }];
    return null;
  }
}

function excessOf(images: readonly { size: number }[]): string | null {
  if (images.length > MOST_IMAGES) return words.tooMany(MOST_IMAGES);
  const bytes = images.reduce((sum, { size }) => sum + size, 0);
  return bytes > MOST_MEGABYTES * 1e6 ? words.tooLarge(MOST_MEGABYTES) : null;
}

function dataUrlOf(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = reject;
    reader.readAsDataURL(blob);
  });
}
