import { act, fireEvent, screen, waitFor, within } from "@testing-library/preact";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Attachments } from "../src/store/attachments";
import { mail, message, toolCall } from "./fixtures";
import { click, field, pane, range, show, type } from "./page";

const PNG = "\x89PNG\r\n\x1a\n";
const URL = `data:image/png;base64,${btoa(PNG)}`;

const file = (name: string, start = PNG, size = start.length) =>
  new File([Uint8Array.from(start, (byte) => byte.charCodeAt(0)), new Uint8Array(size - start.length)], name);

describe("thumbnails", () => {
  /** One image, in a message and in a tool's result. Nothing is in sight before `scrollIntoSight`. */
  function showImage() {
    const watchers: ((entries: object[]) => void)[] = [];
    class Observer {
      observe = vi.fn();
      disconnect = vi.fn();
      constructor(watcher: (typeof watchers)[number]) {
        watchers.push(watcher);
      }
    }
    vi.stubGlobal("IntersectionObserver", Observer);
    onTestFinished(() => void vi.unstubAllGlobals());
    const python = show(
      {},
      [mail(), toolCall({ id: 2, images: ["img-1"] })],
      [message({ attachments: ["img-1"] })],
    );
    return {
      python,
      scrollIntoSight: () => watchers.map((watcher) => watcher([{ isIntersecting: true }])),
      answer: (url: string) => act(() => python.emit({ type: "image", view: python.view, id: "img-1", url })),
    };
  }

  test("an image is fetched once, when it comes into sight, and a click enlarges it", () => {
    const { python, scrollIntoSight, answer } = showImage();
    expect(python.received("get_image")).toEqual([]);
    scrollIntoSight();
    answer(URL);
    scrollIntoSight();
    expect(python.received("get_image")).toEqual([{ id: "img-1" }]);
    const images = within(pane()).getAllByRole("img");
    expect(images).toHaveLength(2);
    fireEvent.click(images[0] as HTMLElement);
    expect(within(screen.getByRole("dialog")).getByRole("img").getAttribute("src")).toBe(URL);
  });

  test("an image whose answer was lost is asked for again after the next snapshot", () => {
    const { python, scrollIntoSight } = showImage();
    scrollIntoSight();
    act(() => python.snapshot());
    expect(python.received("get_image")).toHaveLength(2);
  });

  test.each(["picture.png", "data:image/svg+xml;base64,AAAA", "data:text/html;base64,AAAA", `x${URL}`])(
    "%s is not shown",
    (url) => {
      const { scrollIntoSight, answer } = showImage();
      scrollIntoSight();
      answer(url);
      expect(pane().querySelector("img")).toBeNull();
      expect(pane().textContent).toContain("not a PNG");
    },
  );
});

describe("attaching", () => {
  async function attach(...files: File[]) {
    const attachments = new Attachments();
    await attachments.add(files);
    return {
      attachments,
      names: attachments.images.value.map(({ name }) => name),
      problem: attachments.problem.value,
    };
  }

  test("a file's bytes decide its type, and a wrong one does not hold up the others", async () => {
    const { names, problem } = await attach(
      file("a.txt"),
      file("b.png", "<svg/>"),
      file("c", "\xff\xd8\xff"),
      file("d", "GIF89a"),
      file("e", "RIFF\n\0\0\0WEBP"),
      file("empty.png", ""),
    );
    expect(names).toEqual(["a.txt", "c", "d", "e"]);
    expect(problem).toBe("Not attached: b.png, empty.png. Only PNG, JPEG, GIF and WebP images can be sent.");
  });

  test("the 21st image is left out, even if it comes while the others are read", async () => {
    const attachments = new Attachments();
    await Promise.all([attachments.add(range(20).map((n) => file(`${n}`))), attachments.add([file("last")])]);
    expect(attachments.images.value).toHaveLength(20);
    expect(attachments.problem.value).toMatch(/last\. A message takes at most 20 images/);
  });

  test("7 MB fit and no more, and a text that would overfill the socket keeps them here", async () => {
    const { attachments, names, problem } = await attach(
      file("a", PNG, 4e6),
      file("b", PNG, 3e6 + 1),
      file("c", PNG, 3e6),
    );
    expect(names).toEqual(["a", "c"]);
    expect(problem).toMatch(/b\. A message takes at most 7 MB/);
    expect(attachments.take("字".repeat(400_000))).toBeNull();
    expect(attachments.problem.value).toMatch(/^Not sent/);
    expect(attachments.take("Look.")).toHaveLength(2);
  });
});

describe("the composer", () => {
  const paste = (types = ["Files"]) =>
    fireEvent.paste(field("Message"), { clipboardData: { files: [file("a.png")], types } });
  const enter = () => fireEvent.keyDown(field("Message"), { key: "Enter" });
  const ready = () =>
    waitFor(() => expect(screen.getByText("Send").getAttribute("aria-disabled")).toBe("false"));

  test("an image needs no text, and is done with once it is on the bus", async () => {
    const python = show();
    paste();
    await ready();
    enter();
    expect(python.received("instruct")).toEqual([{ content: "", agent: null, attachments: [btoa(PNG)] }]);
    act(() => python.emit({ type: "pong", view: python.view, number: 1, frame: 0, taken: [1], missing: [] }));
    expect(document.querySelector(".maa-outbox, .maa-attached")).toBeNull();
  });

  test("Enter leaves no image behind, and a refusal gives back text and image", async () => {
    const python = show();
    type("Message", "Look.");
    paste();
    enter();
    expect(python.received("instruct")).toEqual([]);
    await ready();
    enter();
    act(() => python.refuse("instruct", "Nobody is here."));
    expect(field("Message").value).toBe("Look.");
    click("Remove a.png");
    enter();
    expect(python.received("instruct").at(-1)).toEqual({ content: "Look.", agent: null });
  });

  test("text from an office program is pasted without its picture", () => {
    const python = show();
    type("Message", "cells");
    paste(["text/plain", "text/html", "Files"]);
    enter();
    expect(python.received("instruct")).toEqual([{ content: "cells", agent: null }]);
  });
});
