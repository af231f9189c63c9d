import type { Cancellation } from '../host';
import type { Exchange } from '../http';

/** One JSON-RPC request. */
export interface A2aCall {
  readonly http: Exchange;
  /** It speaks 0.3, where a finished task may still be continued or canceled. */
  readonly legacy: boolean;
  /** The `skill` of the address, which a per-workload card sets. */
  readonly skill?: string;
  /** Cancelled when the caller has gone, or the stream has been closed. */
  readonly gone: Cancellation;
  /** How far into the task's journal the stream has got. It is each frame's `id`. */
  cursor?: number;
}
