import { Injectable } from '@nestjs/common';
import {
  Clock,
  Environment,
  failureOf,
  HostError,
  HostLogger,
  messageOf,
  spendView,
  type JournalEvent,
  type NewEvent,
  type SessionUsage,
} from '../../../libs/sdk';
import { stepsView, type Settled } from '../agent';
import { Dispatcher } from '../dispatch';
import { EffectStore } from '../effects';
import { Cancellation, TurnHook } from '../host';
import {
  FencedError,
  Journal,
  RunningSession,
  selectEvents,
  StoreUnavailableError,
  type Claim,
  type SessionKey,
  type Transaction,
} from '../journal';
import { Workloads, type LoadedWorkload } from '../roster';
import { McpUnavailableError } from '../tools';
import { AutoResume } from './auto-resume';
import { HistoryRoom, NoRoom } from './history-room';
import { Recovery } from './recovery';
import { SessionStore } from './session.store';
import { TurnQueue } from './turn-queue';
import {
  obey,
  reasonNotToContinue,
  TurnCancelled,
  TurnSuspended,
  WriteWithheld,
} from './turn-stops';

interface ClaimedTurn extends Claim {
  message: JournalEvent<'turn.received'>['data'];
  shape: string;
}

const STORE_RETRY_MS = { first: 50, longest: 2000 };

/** Claims a session's next turn, runs it until it ends or parks, and records which. */
@Injectable()
export class TurnExecutor {
  /** Whether `suspendAtWrites` has stopped any run. */
  cutShort = false;
  private atWrites?: TurnSuspended;
  private readonly runs = new Map<Promise<void>, SessionKey>();
  private readonly shutdown = new Cancellation();

  constructor(
    private readonly journal: Journal,
    private readonly sessions: SessionStore,
    private readonly effects: EffectStore,
    private readonly workloads: Workloads,
    private readonly dispatcher: Dispatcher,
    private readonly autoResume: AutoResume,
    private readonly room: HistoryRoom,
    private readonly queue: TurnQueue,
    private readonly recovery: Recovery,
    private readonly clock: Clock,
    private readonly environment: Environment,
    private readonly logger: HostLogger,
    private readonly hook: TurnHook,
  ) {}

  get running(): SessionKey[] {
    return [...this.runs.values()];
  }

  run(key: SessionKey): Promise<void> {
    const run: Promise<void> = this.claimAndRun(key)
      .catch((error: unknown) => {
        const level = error instanceof FencedError || this.shutdown.reason ? 'warn' : 'error';
        this.logger[level]({ session: key.name, error: messageOf(error) }, 'turn left unfinished');
        if (level === 'error') this.recovery.retryLater(key);
      })
      .then(() => void this.runs.delete(run));
    this.runs.set(run, key);
    return run;
  }

  async idle(): Promise<void> {
    while (this.runs.size > 0) await Promise.all(this.runs.keys());
  }

  /** Cuts every run short, for good. Their turns continue at the next start. */
  suspendAll(reason: string): Promise<void> {
    this.shutdown.cancel(new TurnSuspended(reason));
    return this.idle();
  }

  /** Lets no more writes start. A turn that comes to one continues at the next start. */
  suspendAtWrites(reason: string): void {
    this.sessions.withholdWrites((this.atWrites = new TurnSuspended(reason)));
  }

  private async claimAndRun(key: SessionKey): Promise<void> {
    const workload = this.workloads.get(key.workload);
    if (!workload) return;

    // Watching starts before the claim, so that an abort right behind it is not missed.
    let session: RunningSession | undefined;
    let missed = false;
    let read: number | undefined;
    const hear = (events?: readonly JournalEvent[]): void => {
      if (!session) missed ||= events?.at(-1)?.type !== 'turn.started';
      else if (events) obey(session, events);
      else {
        const after = read ?? session.seen;
        this.persist(key, () => this.journal.events(key, { after })).then(catchUp, unheard);
      }
    };
    const unheard = (error: unknown): void =>
      this.logger.warn({ session: key.name, error: messageOf(error) }, 'a turn may miss a stop');
    const catchUp = (events: JournalEvent[]): void => {
      read = events.at(-1)?.seq ?? read;
      hear(events);
    };
    const detach = [this.journal.feed.watch(key, hear)];
    try {
      const claim = await this.claimWhenThereIsRoom(key, workload);
      if (!claim) return;
      const running: RunningSession = new RunningSession(
        this.journal,
        claim,
        workload.roster,
        (work) =>
          this.persist(key, work).catch((error: unknown) => {
            if (error instanceof WriteWithheld) {
              this.cutShort ||= error.stop === this.atWrites;
              running.stop.cancel(error.stop);
            }
            throw error;
          }),
      );
      session = running;
      detach.push(this.shutdown.onCancel((reason) => running.abandon.cancel(reason)));
      if (missed) hear();
      const run = { session: running, shape: claim.shape, events: claim.events };
      await this.finish(running, await this.hook.around(run, () => this.dispatch(running, claim)));
    } finally {
      for (const stop of detach) stop();
      this.autoResume.release(key);
      this.room.release(key);
    }
  }

  private async claimWhenThereIsRoom(
    key: SessionKey,
    workload: LoadedWorkload,
    deliveredAt = this.clock.now(),
  ): Promise<ClaimedTurn | undefined> {
    try {
      return await this.persist(key, () =>
        this.journal.transact((tx) => this.claim(tx, key, workload, deliveredAt), {
          session: key.name,
        }),
      );
    } catch (error) {
      if (!(error instanceof NoRoom)) throw error;
      if (!(await this.queue.standAside(this.room.wait(key, error)))) return undefined;
      return this.claimWhenThereIsRoom(key, workload, deliveredAt);
    }
  }

  private async claim(
    tx: Transaction,
    key: SessionKey,
    { roster, shape: configured }: LoadedWorkload,
    deliveredAt: number,
  ): Promise<ClaimedTurn | undefined> {
    if (this.shutdown.reason) return undefined;
    const claimed = await this.sessions.claim(tx.sql, key);
    if (!claimed) return this.releaseDeadRun(tx, key);
    const { epoch, bytes } = claimed;
    if (!this.room.take(key, bytes)) {
      throw new NoRoom(bytes, await this.sessions.isMidTurn(tx.sql, key));
    }
    if (epoch > 1) await this.effects.markLost(tx, key);
    const events = await selectEvents(tx.sql, key.id);
    if (epoch > 1 && !(await this.autoResume.allows(tx, key, events, deliveredAt)))
      return undefined;

    const lastEnded = events.findLast((event) => event.type === 'turn.ended')?.data.turn ?? 0;
    const { seq: turn, data: message } = events.find(
      (event): event is JournalEvent<'turn.received'> =>
        event.type === 'turn.received' && event.seq > lastEnded,
    )!;
    // A turn keeps the shape that it began under, since its recorded steps are that shape's.
    const earlier = events.findLast((event) => event.type === 'turn.started')?.data;
    const shape = earlier?.turn === turn ? earlier.shape : configured;
    const data = { turn, shape, digest: roster.workload.digest };
    const started = this.journal.stamp({ type: 'turn.started', data });
    await tx.append(key, [started]);
    events.push(started);
    return { key, epoch, turn, events, message, shape };
  }

  private async releaseDeadRun(tx: Transaction, key: SessionKey): Promise<undefined> {
    const reason = await this.sessions.releaseDeadRun(tx.sql, key);
    if (reason === undefined) return;
    await this.effects.markLost(tx, key);
    const data = { reason, setAside: false };
    await tx.append(key, [this.journal.stamp({ type: 'session.interrupted', data })]);
  }

  private async dispatch(session: RunningSession, claim: ClaimedTurn): Promise<NewEvent> {
    const { turn, seen } = session;
    let settled: Settled | undefined;
    let failure: unknown = reasonNotToContinue(claim.events);
    try {
      if (!failure) settled = await this.dispatcher.run(session, claim.shape, claim.message);
    } catch (error) {
      failure = session.stop.reason ?? error;
    }

    const usage = usageOf(session);
    if (settled?.parked)
      return { type: 'turn.parked', data: { turn, on: settled.parked, seen, usage } };
    if (settled) {
      const { output } = settled;
      return { type: 'turn.ended', data: { turn, outcome: 'completed', output, usage } };
    }
    if (failure instanceof TurnSuspended) {
      return { type: 'turn.suspended', data: { turn, reason: failure.message } };
    }
    if (failure instanceof McpUnavailableError && session.view(stepsView).resumed) {
      const cause = this.environment.scrub(failure.message);
      const reason = `${cause}; set aside: an MCP server is unavailable`;
      this.logger.warn({ session: session.id, reason }, 'session set aside');
      return { type: 'session.interrupted', data: { reason, setAside: true } };
    }
    return this.failed(session, failure);
  }

  private failed(session: RunningSession, failure: unknown): NewEvent {
    if (failure instanceof Error && !(failure instanceof HostError)) {
      this.logger.error(
        { session: session.id, stack: failure.stack },
        'unexpected error in a turn',
      );
    }
    const { code, message } = failureOf(failure);
    return {
      type: 'turn.ended',
      data: {
        turn: session.turn,
        outcome: failure instanceof TurnCancelled ? 'cancelled' : 'failed',
        error: { code, message: this.environment.scrub(message) },
        usage: usageOf(session),
      },
    };
  }

  private async finish(session: RunningSession, ending: NewEvent): Promise<void> {
    try {
      await session.commit(ending);
    } catch (error) {
      if (error instanceof FencedError || error instanceof StoreUnavailableError) throw error;
      // Something that the turn produced cannot be stored. Say so, or it would run again for ever.
      await session.store([this.journal.stamp(this.failed(session, error))]);
    }
  }

  /** Holds on to a write for as long as the store is unavailable, short of a shutdown. */
  private async persist<Result>(key: SessionKey, write: () => Promise<Result>): Promise<Result> {
    for (let wait = STORE_RETRY_MS.first; ; wait = Math.min(wait * 2, STORE_RETRY_MS.longest)) {
      try {
        return await write();
      } catch (error) {
        if (!(error instanceof StoreUnavailableError) || this.shutdown.reason) throw error;
        if (wait === STORE_RETRY_MS.first) {
          this.logger.warn(
            { session: key.name, error: error.message },
            'a turn waits for the store',
          );
        }
        await this.shutdown.race(this.clock.sleep(wait)).catch(() => undefined);
      }
    }
  }
}

/** To a billionth of a dollar, which drops the noise that adding floats leaves. */
function usageOf(session: RunningSession): SessionUsage {
  const { total } = session.view(spendView);
  return { ...total, costUsd: Math.round(total.costUsd * 1e9) / 1e9 };
}
