import type { EntitySchema } from 'typeorm';
import {
  Clock,
  HostError,
  Refusal,
  type EventType,
  type JournalEvent,
  type NewEvent,
} from '../../../libs/sdk';
import {
  allOf,
  StoreUnavailableError,
  type Database,
  type Sql,
  type Work,
  type WriteOptions,
} from './database';
import { EventFeed } from './event-feed';
import { insertEvents, selectEvents, type EventRange, type Fence } from './event-rows';
import { EventEntity, SessionEntity, type SessionKey } from './journal.entities';
import { locateStore, type Access, type StoreSettings } from './store-location';

export {
  column,
  placeholders,
  StoreUnavailableError,
  type Sql,
  type SqlValue,
  type WriteOptions,
} from './database';
export { codesOf, EVENT_CODES } from './event-codes';
export { selectEvents, toEvent, type Fence } from './event-rows';
export * from './journal.entities';
export * from './store-location';

export interface Transaction {
  readonly sql: Sql;
  /** Numbers the events, stores them and runs their projections. */
  append(session: SessionKey, events: readonly JournalEvent[], fence?: Fence): Promise<void>;
  afterCommit(action: () => void): void;
}

type Projector<Type extends EventType = EventType> = (
  event: JournalEvent<Type>,
  session: SessionKey,
  tx: Transaction,
) => Promise<unknown> | undefined;

/** Keeps a module's tables in step with events. It does only database work, and may throw a `Refusal`. */
export type Projection = { [Type in EventType]?: Projector<Type> };

export class FencedError extends HostError {
  readonly code = 'session_taken_over';

  constructor(session: string) {
    super(`session ${session} has been taken over by another run`);
  }
}

export class UnknownSessionError extends Refusal {
  constructor(session: string) {
    super('not_found', 'session_not_found', `session ${JSON.stringify(session)} not found`);
  }
}

/** The append-only list of events for each session, and the transactions that every store shares. */
export class Journal {
  readonly feed = new EventFeed((session, range) => this.events(session, range));
  readonly entities: EntitySchema[] = [SessionEntity, EventEntity];
  private readonly projectors = new Map<EventType, Projector[]>();
  private opened?: Database;

  constructor(private readonly clock: Clock = new Clock()) {}

  /** Stores register before the journal opens. An event's projections start in the order registered, and overlap. */
  register(entities: EntitySchema[], projection: Projection = {}): void {
    this.entities.push(...entities);
    for (const [type, projector] of Object.entries(projection) as [EventType, Projector][]) {
      this.projectors.set(type, [...(this.projectors.get(type) ?? []), projector]);
    }
  }

  async open(settings: StoreSettings, access: Access): Promise<void> {
    const location = locateStore(settings);
    if (location.driver === 'sqlite') {
      const { SqliteDatabase } = await import('./sqlite-database.js');
      this.opened = await SqliteDatabase.open(location.file, access, this.entities);
    } else {
      const { PostgresDatabase } = await import('./postgres-database.js');
      this.opened = await PostgresDatabase.open(location.url, access, this.entities, this.feed);
    }
  }

  async close(): Promise<void> {
    await this.opened?.close();
  }

  get database(): Database {
    if (!this.opened) throw new StoreUnavailableError('the host has not started');
    return this.opened;
  }

  stamp(event: NewEvent): JournalEvent {
    return { type: event.type, data: event.data, seq: 0, at: this.clock.now() } as JournalEvent;
  }

  read<Result>(work: Work<Result>): Promise<Result> {
    return this.database.read(work);
  }

  events(session: SessionKey, range?: EventRange): Promise<JournalEvent[]> {
    return this.read((sql) => selectEvents(sql, session.id, range));
  }

  /** Stores one event durably, for a request. */
  async append(session: SessionKey, event: NewEvent): Promise<JournalEvent> {
    const stamped = this.stamp(event);
    await this.transact((tx) => tx.append(session, [stamped]), { durable: true });
    return stamped;
  }

  /** Stores a running turn's events. It is safe to send again when the store gave no answer. */
  appendFenced(session: SessionKey, events: readonly JournalEvent[], fence: Fence): Promise<void> {
    return this.transact((tx) => tx.append(session, events, fence), {
      durable: events.at(-1)?.type === 'effect.started',
      session: session.name,
    });
  }

  /** `work` may be rolled back and run again, so anything else that it does goes in `afterCommit`. */
  async transact<Result>(
    work: (tx: Transaction) => Promise<Result>,
    options?: WriteOptions,
  ): Promise<Result> {
    let committed: (() => void)[] = [];
    const result = await this.database.write((sql) => {
      committed = [];
      const tx: Transaction = {
        sql,
        append: (session, events, fence) => this.appendIn(tx, session, events, fence),
        afterCommit: (action) => void committed.push(action),
      };
      return work(tx);
    }, options);
    const synced = options?.durable && this.database.sync();
    for (const action of committed) action();
    if (synced) await synced;
    return result;
  }

  private async appendIn(
    tx: Transaction,
    session: SessionKey,
    events: readonly JournalEvent[],
    fence: Fence | undefined,
  ): Promise<void> {
    if (events.length === 0) return;
    if (!(await insertEvents(tx.sql, session.id, events, fence))) {
      const text = 'SELECT epoch FROM mast_sessions WHERE id = ?';
      const row = await tx.sql.one<{ epoch: number }>(text, [session.id]);
      if (!row) throw new UnknownSessionError(session.name);
      if (row.epoch !== fence?.epoch) throw new FencedError(session.name);
      // An earlier try was committed, and only its answer was lost.
      return tx.afterCommit(() => this.feed.hint(session.id));
    }
    tx.afterCommit(() => this.feed.publish(session, events));
    for (const event of events) {
      const projectors = this.projectorsOf(event);
      if (projectors.length === 0) continue;
      const work = projectors.map((project) => project(event, session, tx)).filter((it) => !!it);
      if (work.length > 0) await (work.length === 1 ? work[0] : allOf(work));
    }
  }

  private projectorsOf({ type, data }: JournalEvent): readonly Projector[] {
    // Results are the bulk of a journal, and no table follows them.
    const plain = type === 'tool.finished' && data.kind === 'result';
    return (!plain && this.projectors.get(type)) || [];
  }
}
