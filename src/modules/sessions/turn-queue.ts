import type { SessionKey } from '../journal';

/** Runs whatever the session has to run. It does not reject, and may find nothing to do. */
export type RunSession = (session: SessionKey) => Promise<void>;

/** Delivers sessions that have work, one run of each at a time. The journal holds the work itself. */
export abstract class TurnQueue {
  abstract start(run: RunSession): Promise<void>;

  /** `urgent` is for a turn that an operator is waiting on. It goes ahead of new ones. */
  abstract enqueue(session: SessionKey, urgent: boolean): void;

  /** Lends a run's slot to others while it waits. False if the queue has stopped meanwhile. */
  abstract standAside(until: Promise<void>): Promise<boolean>;

  /** Starts nothing more. What is waiting stays in the journal. */
  abstract stop(): Promise<void>;

  /** Once the last run has ended, and before the store closes. */
  abstract close(): Promise<void>;
}
