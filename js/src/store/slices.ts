import type { ReadonlySignal } from "@preact/signals";

const REST_MS = 250;

/**
 * Does a job now, and again after `revision` has changed, until the returned function is called. The page gets
 * a turn at each `yield`, and a rest between runs, so that neither a large job nor a stream of changes holds it up.
 */
export function keepUp(revision: ReadonlySignal<number>, job: () => Iterator<void>): () => void {
  let timer: number | undefined;
  let stale = false;

  function work(run: Iterator<void>) {
    timer = run.next().done ? setTimeout(wake, REST_MS) : setTimeout(() => work(run));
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
