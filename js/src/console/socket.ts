/** A transport over a WebSocket that comes back by itself. It passes on updates of any type. */

import type { Command, Transport, Update } from "../protocol";
import { words } from "./words";

export type Link = "open" | "lost" | "no token" | "wrong token";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export class SocketTransport implements Transport {
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #report: (link: Link) => void;
  #token = "";
  #socket: WebSocket | null = null;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #retryMs = FIRST_RETRY_MS;
  /** Said again on each new socket, which brings a snapshot. */
  #hello: Command | null = null;
  /** The latest instruction, until Python has taken or refused it. */
  #inDoubt: Command | null = null;

  constructor(report: (link: Link) => void) {
    this.#report = report;
  }

  connect(token: string): void {
    this.#token = token;
    if (token) this.#open();
    else this.#report("no token");
  }

  /** A command is never kept for later: by then it could mean something else. */
  send(command: Command): void {
    if (command.type === "hello") this.#hello = command;
    if (this.#socket?.readyState === WebSocket.OPEN) {
      if (command.type === "instruct") this.#inDoubt = command;
      this.#socket.send(JSON.stringify(command));
    } else if (command.type !== "hello" && command.type !== "bye") {
      this.#refuse(command, words.offline);
    }
  }

  /** The whole state is the first update of each socket. */
  listen(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #open(): void {
    clearTimeout(this.#retry);
    this.#socket?.close();
    const socket = new WebSocket(this.#address("view").replace(/^http/, "ws"));
    this.#socket = socket;
    socket.onopen = () => {
      this.#retryMs = FIRST_RETRY_MS;
      this.#report("open");
      if (this.#hello) this.send(this.#hello);
    };
    socket.onmessage = ({ data }) => this.#deliver(JSON.parse(data));
    socket.onclose = () => this.#recover(socket);
  }

  async #recover(socket: WebSocket): Promise<void> {
    if (this.#inDoubt) this.#refuse(this.#inDoubt, words.inDoubt);
    // A browser does not say why a socket was refused, but it does for a request. Should Python be busy,
    // that request waits, so the page speaks first.
    if (socket === this.#socket) this.#report("lost");
    const answer = await fetch(this.#address("health")).catch(() => null);
    if (socket !== this.#socket) return;
    if (answer?.status === 401) return this.#report("wrong token");
    this.#retry = setTimeout(() => this.#open(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }

  /** Relative to the page, which a proxy may serve under a prefix. */
  #address(path: string): string {
    return new URL(`${path}?${new URLSearchParams({ token: this.#token })}`, location.href).href;
  }

  #refuse({ type, view }: Command, message: string): void {
    this.#deliver({ type: "refusal", view, command: type, message });
  }

  #deliver(update: Update): void {
    const taken = update.type === "frame" && update.messages.some(({ role }) => role === "user");
    if (taken || (update.type === "refusal" && update.command === "instruct")) this.#inDoubt = null;
    for (const listener of this.#listeners) listener(update);
  }
}
