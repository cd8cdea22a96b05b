/** What a text is read into. Every string in it is shown as it is. */

export type Node = string | Markup | Link | Formula | Code;

export interface Markup {
  type: "markup";
  tag: string;
  children: Node[];
  attributes?: { start?: number; value?: number; tabIndex?: number; style?: Record<string, string> };
}

export interface Link {
  type: "link";
  url: string;
  children: Node[];
}

export interface Formula {
  type: "formula";
  tex: string;
  display: boolean;
  /** As it was written, with its delimiters. */
  source: string;
}

export interface Code {
  type: "code";
  text: string;
  /** What follows the opening fence, which usually is the language. */
  info: string;
  /** Its closing fence has come. */
  closed: boolean;
}

/** A block at the top level. The sources of a text's blocks add up to that text. */
export interface Block {
  source: string;
  /** Null for blank lines. */
  node: Node | null;
}

export const markup = (tag: string, children: Node[], attributes?: Markup["attributes"]): Markup => ({
  type: "markup",
  tag,
  children: children.filter((child) => child !== ""),
  attributes,
});
