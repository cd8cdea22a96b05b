/** A transport over a WebSocket that comes back by itself. It passes on updates of any type. */

import type { Command, Transport, Update } from "../protocol";

export type Link = "open" | "lost" | "no token" | "wrong token";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export class SocketTransport implements Transport {
  readonly remote = true;
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #report: (link: Link) => void;
  #token = "";
  #socket: WebSocket | null = null;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #retryMs = FIRST_RETRY_MS;
  #heard = 0;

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
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(command));
    else this.#deliver({ type: "connection", state: "lost" });
  }

  /** The whole state is the first update of each socket. */
  listen(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** A socket can die with no sign. If Python answers a request and the socket stays silent, it has. */
  async revive(): Promise<void> {
    const [socket, heard] = [this.#socket, this.#heard];
    const answer = await this.#askHealth(AbortSignal.timeout(LONGEST_RETRY_MS));
    if (answer && socket === this.#socket && heard === this.#heard) this.#open();
  }

  #open(): void {
    clearTimeout(this.#retry);
    const old = this.#socket;
    const socket = new WebSocket(this.#address("view").replace(/^http/, "ws"));
    this.#socket = socket;
    old?.close();
    socket.onopen = () => {
      this.#retryMs = FIRST_RETRY_MS;
      this.#report("open");
      this.#deliver({ type: "connection", state: "open" });
    };
    socket.onmessage = ({ data }) => {
      this.#heard++;
      this.#deliver(JSON.parse(data));
    };
    socket.onclose = () => socket === this.#socket && this.#recover(socket);
  }

  async #recover(socket: WebSocket): Promise<void> {
    // A browser does not say why a socket was refused, but it does for a request. Should Python be busy,
    // that request waits, so the page speaks first.
    this.#report("lost");
    this.#deliver({ type: "connection", state: "lost" });
    const answer = await this.#askHealth();
    if (socket !== this.#socket) return;
    if (answer?.status === 401) return this.#report("wrong token");
    this.#retry = setTimeout(() => this.#open(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }

  #askHealth(signal?: AbortSignal): Promise<Response | null> {
    return fetch(this.#address("health"), { signal }).catch(() => null);
  }

  /** Relative to the page, which a proxy may serve under a prefix. */
  #address(path: string): string {
    return new URL(`${path}?${new URLSearchParams({ token: this.#token })}`, location.href).href;
  }

  #deliver(update: Update): void {
    for (const listener of this.#listeners) listener(update);
  }
}
