import {
  Refusal,
  type JournalEvent,
  type NewEvent,
  type Roster,
  type TurnEvent,
} from '../../../libs/sdk';
import { Cancellation } from '../host';
import { StoreUnavailableError } from './database';
import type { SessionKey } from './journal.entities';
import type { Journal } from './journal.store';
import { SessionHistory } from './session-history';

export interface Claim {
  key: SessionKey;
  epoch: number;
  turn: number;
  events: JournalEvent[];
}

/** Makes a write, and makes it again for as long as the store is unavailable. */
export type Persist = (write: () => Promise<void>) => Promise<void>;

/** One run of a turn: the history that it read once, and the only writer of its events. */
export class RunningSession extends SessionHistory {
  /** Cancelled to stop at once, even in the middle of a write. */
  readonly abandon = new Cancellation();
  readonly epoch: number;
  /** The last `seq` that was read. What others append later is seen by the next run. */
  readonly seen: number;
  /** When the turn's wall-clock budget runs out. */
  deadline = Infinity;
  /** What the turn last began to wait for, to explain a timeout. */
  waitingFor?: string;
  private unsaved: JournalEvent[] = [];
  private saving: Promise<unknown> = Promise.resolve();
  private autosave?: NodeJS.Immediate;
  private attempts = 0;
  private appends = 0;
  private lost?: Error;

  constructor(
    private readonly journal: Journal,
    { key, epoch, turn, events }: Claim,
    roster: Roster,
    private readonly persist: Persist,
  ) {
    super(key, roster, turn, events);
    this.epoch = epoch;
    this.seen = events.at(-1)?.seq ?? 0;
    this.abandon.onCancel((reason) => this.stop.cancel(reason));
  }

  nextAttempt(): string {
    return `${this.epoch}.${++this.attempts}`;
  }

  override record(event: TurnEvent): void {
    const stamped = this.journal.stamp(event);
    this.events.push(stamped);
    this.unsaved.push(stamped);
    // A commit usually follows within this tick, and takes the event along.
    this.autosave ??= setImmediate(() => {
      this.autosave = undefined;
      if (this.unsaved.length > 0) void this.commit().catch(() => undefined);
    });
  }

  override commit(event?: NewEvent): Promise<void> {
    const saved = this.saving.then(() => this.save(event && this.journal.stamp(event)));
    this.saving = saved.catch(() => undefined);
    return saved;
  }

  private async save(refusable: JournalEvent | undefined): Promise<void> {
    if (this.lost) throw this.lost;
    const recorded = this.unsaved;
    if (recorded.length === 0 && !refusable) return;
    this.unsaved = [];
    try {
      await this.store(refusable ? [...recorded, refusable] : recorded);
      if (refusable) this.events.push(refusable);
    } catch (error) {
      if (refusable && error instanceof Refusal && !(error instanceof StoreUnavailableError)) {
        this.unsaved = [...recorded, ...this.unsaved];
        await this.save(undefined);
      } else {
        // What is in memory no longer matches the store, so this run must do nothing more.
        this.lost = error as Error;
        this.abandon.cancel(this.lost);
      }
      throw error;
    }
  }

  /** Stores events as they are, whatever else is waiting or has failed. */
  store(events: JournalEvent[]): Promise<void> {
    const fence = { epoch: this.epoch, append: ++this.appends };
    return this.persist(() => this.journal.appendFenced(this.key, events, fence));
  }
}
