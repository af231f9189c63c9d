export type CancelTimer = () => void;

const LONGEST_NODE_TIMER_MS = 2 ** 31 - 1;

/** Inject this instead of using `Date.now` and `setTimeout`, so that tests can move time. */
export class Clock {
  now(): number {
    return Date.now();
  }

  after(ms: number, fire: () => void): CancelTimer {
    let timer: NodeJS.Timeout;
    // Node fires a longer timer at once, so a long wait is a chain of shorter ones.
    const wait = (left: number): void => {
      timer =
        left > LONGEST_NODE_TIMER_MS
          ? setTimeout(wait, LONGEST_NODE_TIMER_MS, left - LONGEST_NODE_TIMER_MS)
          : setTimeout(fire, Math.max(left, 0));
    };
    wait(ms);
    // Once it is unreferenced, Node keeps its list for that delay instead of building one each time.
    return () => clearTimeout(timer.unref());
  }

  /** Rejects with the signal's reason if it is aborted first. */
  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const stop = (): void => {
        cancel();
        reject(signal?.reason as Error);
      };
      const cancel = this.after(ms, () => {
        signal?.removeEventListener('abort', stop);
        resolve();
      });
      signal?.addEventListener('abort', stop, { once: true });
    });
  }
}
