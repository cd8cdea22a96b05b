/** One view's copy of a room, and its side of the conversation with Python. */

import { batch, signal } from "@preact/signals";
import { labels } from "../labels";
import { Parts } from "../parts";
import type {
  Action,
  BusMessage,
  Confirmation,
  Forked,
  Frame,
  Inspection,
  Refusal,
  Transport,
  Update,
} from "../protocol";
import { type Attachment, Attachments, base64Of } from "./attachments";
import { Drafts } from "./drafts";
import { Envelopes } from "./envelopes";
import { Images } from "./images";
import { assignState, stateSignals } from "./state";
import { Timeline } from "./timeline";
import { Transcripts } from "./transcripts";

/** A snapshot can be lost as a frame can. Counting frames notices that with no timer. */
export const FRAMES_BEFORE_ASKING_AGAIN = 100;

interface Instruction {
  content: string;
  images: readonly Attachment[];
}

export class Room {
  readonly state = stateSignals();
  readonly transcripts = new Transcripts();
  readonly timeline = new Timeline(this.state, this.transcripts);
  readonly envelopes = new Envelopes((action) => this.send(action));
  readonly drafts = new Drafts();
  readonly attachments = new Attachments();
  readonly images = new Images((id) => this.send({ type: "get_image", id }));
  readonly parts = new Parts((name) => this.send({ type: "get_part", name }));
  /** Changes only when an agent joins or leaves. */
  readonly agentNames = signal<readonly string[]>([]);
  /** True from the first snapshot on. */
  readonly live = signal(false);
  readonly inspection = signal<Inspection | null>(null);
  readonly refusal = signal<Refusal | null>(null);
  /** Instructions that were sent and have not come back on the bus. */
  readonly outbox = signal<readonly Instruction[]>([]);

  readonly #transport: Transport;
  // crypto.randomUUID is missing on a page served over plain HTTP.
  readonly #view = crypto.getRandomValues(new Uint32Array(2)).join("-");
  /** Null while a snapshot is on its way. */
  #lastFrame: number | null = null;
  #framesSinceHello = 0;
  readonly #openForks: Room[] = [];
  /** Set while a fork is being made. */
  #onForked: ((forked: Forked) => void) | null = null;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  get readOnly(): boolean {
    return this.#transport.readOnly ?? false;
  }

  /** What the panes show is the present of a live run, so they may offer to change it. */
  get steerable(): boolean {
    return !this.readOnly && !this.timeline.inPast.value;
  }

  /** Asks for a fork as of just after an event. Asking again before the answer makes no second one. */
  fork(at: number, onForked: (forked: Forked) => void): void {
    if (this.#onForked) return;
    this.#onForked = onForked;
    this.send({ type: "fork", at });
  }

  /** Returns the room of `env.forks[branch]`, which is not connected yet. */
  openFork(branch: number): Room {
    const room = new Room(this.envelopes.transport(branch));
    this.#openForks.push(room);
    return room;
  }

  /** Starts to follow the room. Returns a function that stops. */
  connect(): () => void {
    const stopListening = this.#transport.listen((update) => batch(() => this.#receive(update)));
    const bye = () => this.send({ type: "bye" });
    const helloIfRestored = (event: PageTransitionEvent) => event.persisted && this.#hello();
    window.addEventListener("pagehide", bye);
    window.addEventListener("pageshow", helloIfRestored);
    this.#hello();
    return () => {
      window.removeEventListener("pagehide", bye);
      window.removeEventListener("pageshow", helloIfRestored);
      stopListening();
      bye();
    };
  }

  send(action: Action): void {
    if (this.refusal.peek()?.command === action.type) this.refusal.value = null;
    try {
      this.#transport.send({ ...action, view: this.#view });
    } catch {
      // A widget outlives a restart of its kernel, and finds that out only here.
      this.#receive({
        type: "refusal",
        view: this.#view,
        command: action.type,
        message: labels.disconnected,
      });
    }
  }

  /** The composer holds something to send, and all of it has been read. */
  get canInstruct(): boolean {
    const { images, reading } = this.attachments;
    const written = Boolean(this.drafts.get("instruction")?.trim());
    return (written || images.value.length > 0) && reading.value === 0;
  }

  /** Sends the composer's draft. It returns to the composer if Python refuses it. */
  instruct(agent: string | null): void {
    const content = this.drafts.get("instruction") ?? "";
    const images = this.canInstruct && this.attachments.take(content);
    if (!images) return;
    this.drafts.discard("instruction");
    this.timeline.moveTo(null);
    this.outbox.value = [...this.outbox.value, { content, images }];
    const attachments = images.map(({ url }) => base64Of(url));
    this.send({ type: "instruct", content, agent, ...(images.length > 0 && { attachments }) });
  }

  /** Answers each confirmation as it is shown: with its edited arguments, or its typed reason. */
  answer(confirmations: readonly Confirmation[], allow: boolean, remember = false): void {
    const untouched: number[] = [];
    for (const { id } of confirmations) {
      const typed = allow ? this.drafts.get(`arguments:${id}`) : this.drafts.get(`reason:${id}`) || undefined;
      if (typed === undefined) untouched.push(id);
      else this.send({ type: "answer", ids: [id], allow, remember, [allow ? "arguments" : "reason"]: typed });
    }
    if (untouched.length > 0) this.send({ type: "answer", ids: untouched, allow, remember });
  }

  #hello(): void {
    this.#lastFrame = null;
    this.#framesSinceHello = 0;
    this.send({ type: "hello" });
  }

  #receive(update: Update): void {
    if ("view" in update && update.view !== this.#view) return;
    switch (update.type) {
      case "state":
        assignState(this.state, update.state);
        this.#noteAgentNames();
        break;
      case "snapshot":
        this.#lastFrame = update.number;
        this.transcripts.replace(update);
        this.#acknowledge(update.messages);
        this.images.askAgain();
        this.parts.askAgain();
        this.live.value = true;
        // After a break in the connection, an answer may be lost and Python has forgotten the forks' views.
        this.#onForked = null;
        for (const fork of this.#openForks) fork.#hello();
        break;
      case "forked":
        this.#onForked?.(update);
        this.#onForked = null;
        break;
      case "branch":
        this.envelopes.deliver(update.branch, update.update);
        break;
      case "frame":
        this.#receiveFrame(update);
        break;
      case "inspection":
        this.inspection.value = update;
        break;
      case "image":
        this.images.receive(update.id, update.url);
        break;
      case "part":
        this.parts.receive(update.name, update.script);
        break;
      case "refusal":
        if (update.command === "branch") this.envelopes.refuse(update.message);
        else this.refusal.value = update;
        if (update.command === "fork") this.#onForked = null;
        if (update.command === "instruct") this.#returnOutbox();
        break;
    }
  }

  #noteAgentNames(): void {
    const names = this.state.agents.value.map(({ name }) => name);
    const known = this.agentNames.value;
    if (names.length !== known.length || names.some((name, index) => name !== known[index])) {
      this.agentNames.value = names;
    }
  }

  #receiveFrame(frame: Frame): void {
    if (this.#lastFrame === null) {
      if (++this.#framesSinceHello >= FRAMES_BEFORE_ASKING_AGAIN) this.#hello();
    } else if (frame.number === this.#lastFrame + 1) {
      this.#lastFrame = frame.number;
      this.transcripts.apply(frame);
      this.#acknowledge(frame.messages);
    } else if (frame.number > this.#lastFrame) {
      this.#hello();
    }
  }

  #acknowledge(messages: BusMessage[]): void {
    for (const { role, content, attachments } of messages) {
      const matches = (sent: Instruction) =>
        sent.content === content && sent.images.length === attachments.length;
      const index = role === "user" ? this.outbox.value.findIndex(matches) : -1;
      if (index >= 0) this.outbox.value = this.outbox.value.toSpliced(index, 1);
    }
  }

  /** A refusal does not say which instruction it means, so all that are in doubt come back. */
  #returnOutbox(): void {
    const { images } = this.attachments;
    images.value = [...this.outbox.value.flatMap((sent) => sent.images), ...images.value];
    const texts = [...this.outbox.value.map(({ content }) => content), this.drafts.get("instruction")];
    this.drafts.set("instruction", texts.filter(Boolean).join("\n\n"));
    this.outbox.value = [];
  }
}
