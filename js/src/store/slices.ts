import type { ReadonlySignal } from "@preact/signals";

const SLICE_MS = 8;
const REST_MS = 250;

/**
 * Does a job now, and again after `revision` has changed, until the returned function is called. The job
 * runs in slices and rests between runs, so that neither its size nor a stream of changes holds up the page.
 */
export function keepUp(revision: ReadonlySignal<number>, job: () => Iterator<void>): () => void {
  let timer: number | undefined;
  let stale = false;

  function work(run: Iterator<void>) {
    const deadline = performance.now() + SLICE_MS;
    let done: boolean | undefined;
    while (!done && performance.now() < deadline) done = run.next().done;
    timer = done ? setTimeout(wake, REST_MS) : setTimeout(() => work(run));
  }

  function wake() {
    timer = undefined;
    if (!stale) return;
    stale = false;
    work(job());
  }

  const unsubscribe = revision.subscribe(() => {
    stale = true;
    if (timer === undefined) wake();
  });
  return () => {
    unsubscribe();
    clearTimeout(timer);
  };
}
