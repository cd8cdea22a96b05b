import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { type Link, SocketTransport } from "../src/console/socket";
import { takeToken, tokenIn } from "../src/console/token";
import type { Command } from "../src/protocol";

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

const HELLO: Command = { type: "hello", view: "v" };
const INSTRUCT: Command = { type: "instruct", view: "v", content: "Go", agent: null };

let sockets: FakeSocket[];
const latest = () => sockets.at(-1) as FakeSocket;

function connected(token = "a&b") {
  const links: Link[] = [];
  const updates: unknown[] = [];
  const transport = new SocketTransport((link) => links.push(link));
  transport.listen((update) => updates.push(update));
  transport.send(HELLO);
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
  const { transport, links, updates } = connected();
  await latest().close();
  transport.send({ type: "resume", view: "v" });
  vi.runAllTimers();
  latest().accept();
  expect(sockets.map(({ sent }) => sent)).toEqual([[HELLO], [HELLO]]);
  expect(latest().url).toMatch(/^ws:.*\/view\?token=a%26b$/);
  expect(links).toEqual(["open", "lost", "open"]);
  expect(updates).toMatchObject([{ type: "refusal", view: "v", command: "resume" }]);
});

test("an open fork is greeted again too, and its refusal comes back in its envelope", async () => {
  const { transport, updates } = connected();
  const inFork = (command: object) =>
    ({ type: "branch", view: "v", branch: 2, command }) as unknown as Command;
  for (const view of ["open", "closed"]) transport.send(inFork({ ...HELLO, view }));
  await latest().close();
  transport.send(inFork({ type: "bye", view: "closed" }));
  transport.send(inFork({ ...INSTRUCT, view: "open" }));
  vi.runAllTimers();
  latest().accept();
  expect(latest().sent).toEqual([HELLO, inFork({ ...HELLO, view: "open" })]);
  expect(updates).toMatchObject([
    { type: "branch", branch: 2, update: { type: "refusal", view: "open", command: "instruct" } },
  ]);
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

test.each([
  [[], [{ type: "frame" }, { type: "refusal", command: "instruct" }]],
  [[{ role: "user" }], [{ type: "frame" }]],
])("after a break, an instruction comes back unless it reached the bus: %j", async (messages, expected) => {
  const { transport, updates } = connected();
  transport.send(INSTRUCT);
  latest().onmessage({ data: JSON.stringify({ type: "frame", messages }) });
  await latest().close();
  expect(updates).toMatchObject(expected);
});

test("commands and updates of any type pass through", () => {
  const { transport, updates } = connected();
  const novel = { type: "novel", view: "v" };
  transport.send(novel as Command);
  latest().onmessage({ data: JSON.stringify(novel) });
  expect([latest().sent.at(-1), updates]).toEqual([novel, [novel]]);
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
