import type { Cancellation } from '../host';

/** What ends a wait on the journal: a caller's signal, or the host's cheaper kind. */
export type Stop = AbortSignal | Cancellation;

/** The listener is called at once if `stop` has already come. Returns the function that detaches it. */
export function onStop(stop: Stop | undefined, listener: () => void): (() => void) | undefined {
  if (!stop || 'onCancel' in stop) return stop?.onCancel(listener);
  if (stop.aborted) listener();
  stop.addEventListener('abort', listener);
  return () => stop.removeEventListener('abort', listener);
}
