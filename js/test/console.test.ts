import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { type Link, SocketTransport } from "../src/console/socket";
import { takeToken, tokenIn } from "../src/console/token";
import type { Command } from "../src/protocol";
import { Room } from "../src/store/room";

class FakeSocket {
  static readonly OPEN = 1;
  readyState = 0;
  readonly sent: Command[] = [];
  onopen = () => {};
  onclose = async () => {};
  onmessage = (_event: { data: string }) => {};

  constructor(readonly url: string) {
    sockets.push(this);
  }

  accept() {
    this.readyState = FakeSocket.OPEN;
    this.onopen();
  }

  send(text: string) {
    this.sent.push(JSON.parse(text));
  }

  close() {
    if (this.readyState === 3) return;
    this.readyState = 3;
    return this.onclose();
  }
}

let sockets: FakeSocket[];
const latest = () => sockets.at(-1) as FakeSocket;

function connected(token = "a&b") {
  const links: Link[] = [];
  const updates: unknown[] = [];
  const transport = new SocketTransport((link) => links.push(link));
  transport.listen((update) => updates.push(update));
  transport.connect(token);
  sockets.at(-1)?.accept();
  return { transport, links, updates };
}

beforeEach(() => {
  sockets = [];
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", FakeSocket);
  vi.stubGlobal("fetch", () => Promise.reject(new TypeError("Failed to fetch")));
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("each new socket says hello, and a command made in between is refused rather than kept", async () => {
  const { transport, links } = connected();
  const room = new Room(transport);
  onTestFinished(room.connect());
  await latest().close();
  room.send({ type: "resume" });
  vi.runOnlyPendingTimers();
  latest().accept();
  expect(sockets.map(({ sent }) => sent.map(({ type }) => type))).toEqual([["hello"], ["ping", "hello"]]);
  expect(latest().url).toMatch(/^ws:.*\/view\?token=a%26b$/);
  expect(links).toEqual(["open", "lost", "open"]);
  expect(room.refusal.value).toMatchObject({ command: "resume" });
});

test("a silent socket is replaced only if Python answers a request meanwhile", async () => {
  const { transport } = connected();
  await transport.revive();
  vi.stubGlobal("fetch", async () => {
    latest().onmessage({ data: "{}" });
    return { status: 200 };
  });
  await transport.revive();
  expect(sockets).toHaveLength(1);
  vi.stubGlobal("fetch", async () => ({ status: 200 }));
  await transport.revive();
  expect(sockets.map(({ readyState }) => readyState)).toEqual([3, 0]);
});

test("attempts slow down to one in four seconds", async () => {
  connected();
  const waits = [];
  for (let attempt = 0; attempt < 6; attempt++) {
    await latest().close();
    const before = Date.now();
    vi.runAllTimers();
    waits.push(Date.now() - before);
  }
  expect(waits).toEqual([250, 500, 1000, 2000, 4000, 4000]);
});

test("a missing or refused token is asked for, and not tried again", async () => {
  expect(connected("").links).toEqual(["no token"]);
  vi.stubGlobal("fetch", async () => ({ status: 401 }));
  const { links } = connected();
  await latest().close();
  vi.runAllTimers();
  expect([links.at(-1), sockets.length]).toEqual(["wrong token", 1]);
});

test("commands and updates of any type pass through", () => {
  const { transport, updates } = connected();
  const novel = { type: "novel", view: "v" };
  transport.send(novel as Command);
  latest().onmessage({ data: JSON.stringify(novel) });
  expect([latest().sent.at(-1), updates.at(-1)]).toEqual([novel, novel]);
});

test("the token leaves the address and survives a reload", () => {
  history.replaceState(null, "", "/prefix/?token=a%26b");
  expect([takeToken(), location.search, location.pathname, takeToken()]).toEqual([
    "a&b",
    "",
    "/prefix/",
    "a&b",
  ]);
});

test.each([" a+b\n", "http://localhost/?token=a%2Bb "])("%j can be pasted as the token", (pasted) => {
  expect(tokenIn(pasted)).toBe("a+b");
});
