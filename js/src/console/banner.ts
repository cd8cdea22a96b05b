/** Says that the connection is lost, or asks for the token. */

import type { Link } from "./socket";
import { tokenIn } from "./token";
import { words } from "./words";

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export class Banner {
  readonly #notice = element("p", { className: "console-lost", role: "alert", hidden: true }, words.lost);
  readonly #refusal = element("p", { className: "console-refusal", role: "alert" }, words.wrongToken);
  readonly #field = element("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    placeholder: words.token,
    ariaLabel: words.token,
  });
  readonly #form = element(
    "form",
    { className: "console-token", hidden: true },
    element("h1", {}, words.needsToken),
    element("p", {}, words.whereItIs),
    this.#refusal,
    element("div", {}, this.#field, element("button", {}, words.connect)),
  );

  constructor(parent: HTMLElement, onToken: (token: string) => void) {
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      onToken(tokenIn(this.#field.value));
      this.#form.reset();
    });
    parent.append(element("header", { lang: words.language }, this.#notice, this.#form));
  }

  show(link: Link): void {
    this.#notice.hidden = link !== "lost";
    this.#refusal.hidden = link !== "wrong token";
    this.#form.hidden = link === "open" || link === "lost";
    if (!this.#form.hidden) this.#field.focus();
  }
}
