/** A transport over a WebSocket that comes back by itself. It passes on updates of any type. */

import type { Command, Transport, Update } from "../protocol";
import { addressedLike, opened } from "./envelopes";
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
  /** By view. They are said again on each new socket, which brings a snapshot. */
  readonly #hellos = new Map<string, Command>();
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
    const { type, view } = opened(command, "command");
    if (type === "hello") this.#hellos.set(view, command);
    if (type === "bye") this.#hellos.delete(view);
    if (this.#socket?.readyState === WebSocket.OPEN) {
      if (type === "instruct") this.#inDoubt = command;
      this.#socket.send(JSON.stringify(command));
    } else if (type !== "hello" && type !== "bye") {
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
      for (const hello of this.#hellos.values()) this.send(hello);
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

  #refuse(command: Command, message: string): void {
    const { type, view } = opened(command, "command");
    this.#deliver(addressedLike(command, { type: "refusal", view, command: type, message }));
  }

  #deliver(update: Update): void {
    const news = opened(update, "update");
    const taken = news.type === "frame" && news.messages.some(({ role }) => role === "user");
    if (taken || (news.type === "refusal" && news.command === "instruct")) this.#inDoubt = null;
    for (const listener of this.#listeners) listener(update);
  }
}
