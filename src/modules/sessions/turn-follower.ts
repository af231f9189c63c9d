import { Injectable } from '@nestjs/common';
import {
  type EventType,
  type Failure,
  type JournalEvent,
  type JsonValue,
  type SessionUsage,
  type TurnOutcome,
} from '../../../libs/sdk';
import { Cancellation } from '../host';
import { Journal, onStop, type SessionKey, type SessionRow, type Stop } from '../journal';
import { SessionReader, type SessionSummary } from './session-reader.store';

/** A request that is on disk. */
export interface Receipt {
  session: SessionKey;
  /** The turn that the request began or continued. */
  turn?: number;
  /** The `seq` of the request's own event. Following from here gives all that comes of it. */
  cursor: number;
  /** The turn cannot start yet, since an earlier one is running or parked. */
  behind?: boolean;
  /** An idempotency key led to a request made earlier. */
  repeated?: boolean;
  /** The request is committed, and is synced to disk by the time that `settled` resolves. */
  unsynced?: boolean;
}

/** How things stand once a turn has ended, or has to wait. */
export interface TurnResult extends SessionSummary {
  /** `parked` waits for an operator. `queued` is stored, and runs when the session can take it. */
  outcome: TurnOutcome | 'parked' | 'queued';
  output?: JsonValue;
  error?: Failure;
  /** Of the whole session. */
  usage: SessionUsage;
}

/** After any of these, the turn may have nothing left to wait for. */
const BOUNDARIES: ReadonlySet<EventType> = new Set([
  'turn.parked',
  'turn.suspended',
  'turn.ended',
  'effects.acknowledged',
  'session.aborted',
  'session.paused',
  'session.unpaused',
  'session.interrupted',
]);

/** Waits on the journal, so it does not matter which run, or which replica, takes the turn. */
@Injectable()
export class TurnFollower {
  private readonly released = new Cancellation();
  private readonly waits = new Set<Promise<unknown>>();

  constructor(
    private readonly journal: Journal,
    private readonly reader: SessionReader,
  ) {}

  /** `until` stops the wait, not the turn, and gives the state at that moment. */
  async settled(receipt: Receipt, until?: Stop): Promise<TurnResult> {
    const stop = new Cancellation();
    const giveUp = (): void => stop.cancel(new Error('stopped waiting'));
    const detach = [this.released.onCancel(giveUp), onStop(until, giveUp)];
    const wait = this.followAndSync(receipt, stop);
    this.waits.add(wait);
    try {
      return await wait;
    } finally {
      this.waits.delete(wait);
      for (const stopListening of detach) stopListening?.();
    }
  }

  /** Answers everyone who is still waiting, before the store closes. */
  async releaseAll(): Promise<void> {
    this.released.cancel(new Error('the host is closing'));
    await Promise.allSettled(this.waits);
  }

  private async followAndSync(receipt: Receipt, stop: Cancellation): Promise<TurnResult> {
    const synced = receipt.unsynced && this.journal.database.sync();
    const [result] = await Promise.all([this.follow(receipt, stop), synced]);
    return result;
  }

  private async follow(receipt: Receipt, stop: Cancellation): Promise<TurnResult> {
    const { session, cursor } = receipt;
    let { turn } = receipt;
    let last: JournalEvent<'turn.parked' | 'turn.ended'> | undefined;
    // Unless a run is sure to follow, the session may already be waiting.
    let look = receipt.behind !== false;

    const after = look ? cursor - 1 : cursor;
    for await (const events of this.journal.feed.follow(session, after, stop)) {
      for (const event of events) {
        look ||= BOUNDARIES.has(event.type);
        if (event.type !== 'turn.parked' && event.type !== 'turn.ended') continue;
        last = event;
        turn ??= event.data.turn;
        if (event.type === 'turn.ended' && event.data.turn === turn) {
          const { outcome, output, error, usage } = event.data;
          return { outcome, output, error, usage, ...(await this.reader.summary(session.name)) };
        }
      }
      if (!look) continue;
      const { row, summary } = await this.reader.snapshot(session.name);
      // If the row is ahead of the events seen so far, the rest are on their way.
      look = row.last_seq > events.at(-1)!.seq;
      if (!look && !isMoving(row)) return this.waiting(session, summary, turn, last);
    }
    return this.waiting(session, await this.reader.summary(session.name), turn, undefined);
  }

  private async waiting(
    session: SessionKey,
    summary: SessionSummary,
    turn: number | undefined,
    last: JournalEvent<'turn.parked' | 'turn.ended'> | undefined,
  ): Promise<TurnResult> {
    const usage = last?.data.usage ?? (await this.reader.usage(session));
    if (summary.aborted !== undefined) {
      const error = { code: 'session_aborted', message: `aborted: ${summary.aborted}` };
      return { outcome: 'cancelled', error, usage, ...summary };
    }
    if (summary.pendingTurns === 0) return { outcome: 'completed', usage, ...summary };
    const parked = last?.type === 'turn.parked' && last.data.turn === turn;
    return { outcome: parked ? 'parked' : 'queued', usage, ...summary };
  }
}

function isMoving({
  status,
  paused,
  halted,
}: Pick<SessionRow, 'status' | 'paused' | 'halted'>): boolean {
  return status === 'running' || (status === 'ready' && (paused ?? halted) === null);
}
