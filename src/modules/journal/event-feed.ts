import type { JournalEvent } from '../../../libs/sdk';
import type { EventRange } from './event-rows';
import type { SessionKey } from './journal.entities';
import { onStop, type Stop } from './stop';

/** `events` is absent for a hint that the store holds something new, written by another host. */
export type SessionListener = (events?: readonly JournalEvent[]) => void;
export type CommitListener = (session: SessionKey, events: readonly JournalEvent[]) => void;

type ReadEvents = (session: SessionKey, range: EventRange) => Promise<JournalEvent[]>;

/** The most events that a follower holds. One that falls further behind reads from the store. */
const FOLLOWER_BUFFER = 256;

/** Tells listeners in this process what was committed. The store stays the truth. */
export class EventFeed {
  private readonly bySession = new Map<number, Set<SessionListener>>();
  private readonly onAny = new Set<CommitListener>();

  /** The last `seq` of each session that has had a commit in this tick. */
  private readonly justCommitted = new Map<number, number>();

  constructor(private readonly readEvents: ReadEvents) {}

  /** Hears each commit made by this host. The listener must not throw. */
  onCommit(listener: CommitListener): () => void {
    this.onAny.add(listener);
    return () => this.onAny.delete(listener);
  }

  watch({ id }: SessionKey, listener: SessionListener): () => void {
    const listeners = this.bySession.get(id) ?? new Set();
    this.bySession.set(id, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.bySession.delete(id);
    };
  }

  /** The sessions that somebody here is watching. */
  get watched(): number[] {
    return [...this.bySession.keys()];
  }

  publish(session: SessionKey, events: readonly JournalEvent[]): void {
    const { justCommitted } = this;
    if (justCommitted.size === 0) setImmediate(() => justCommitted.clear());
    justCommitted.set(session.id, Math.max(justCommitted.get(session.id) ?? 0, events.at(-1)!.seq));
    for (const listener of this.onAny) listener(session, events);
    for (const listener of this.bySession.get(session.id) ?? []) listener(events);
  }

  /** With no id, every watcher looks again. */
  hint(sessionId?: number): void {
    const ids = sessionId === undefined ? this.watched : [sessionId];
    for (const id of ids) for (const listener of this.bySession.get(id) ?? []) listener();
  }

  /** Every event after the cursor, in order and once, in batches, until `until` is aborted or cancelled. */
  async *follow(
    session: SessionKey,
    after: number,
    until?: Stop,
  ): AsyncGenerator<readonly JournalEvent[], void> {
    let cursor = after;
    let heard: JournalEvent[] = [];
    let behind = this.justCommitted.get(session.id) !== after;
    let wake: (() => void) | undefined;
    const rouse = (): void => wake?.();
    const unwatch = this.watch(session, (events) => {
      if (events && heard.length < FOLLOWER_BUFFER) heard.push(...events);
      else behind = true;
      rouse();
    });
    const detach = onStop(until, rouse);
    try {
      while (!until?.reason) {
        let batch = heard.filter(({ seq }) => seq > cursor);
        heard = [];
        if (behind || batch.some(({ seq }, position) => seq !== cursor + 1 + position)) {
          behind = false;
          batch = await this.readEvents(session, { after: cursor, limit: FOLLOWER_BUFFER });
          if (batch.length === FOLLOWER_BUFFER) behind = true;
        }
        if (batch.length > 0) {
          cursor = batch.at(-1)!.seq;
          yield batch;
        } else if (!behind && heard.length === 0 && !until?.reason) {
          await new Promise<void>((resolve) => (wake = resolve));
        }
      }
    } finally {
      unwatch();
      detach?.();
    }
  }
}
