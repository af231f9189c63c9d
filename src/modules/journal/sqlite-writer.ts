import { messageOf } from '../../../libs/sdk';
import { driverErrorOf, StoreUnavailableError, type Sql, type Work } from './database';

interface Job {
  work: Work<unknown>;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

/** Keeps one round short enough that requests and probes get their turn. */
const JOBS_PER_ROUND = 128;
const SLICE_MS = 2;

const OUTAGE = /^SQLITE_(FULL|IOERR|READONLY|BUSY|LOCKED|CANTOPEN|CORRUPT|NOTADB|NOMEM|PROTOCOL)/;

/**
 * The one way to the connection. TypeORM's transactions on it would overlap and undo each other, so
 * work waits here, and whatever is waiting is committed together.
 */
export class SqliteWriter {
  /** Rises with each commit, before anybody hears of it. */
  commits = 0;
  private readonly writes: Job[] = [];
  private readonly reads: Job[] = [];
  private scheduled = false;
  private committing = false;
  private readsSinceRound = 0;

  constructor(
    private readonly sql: Sql,
    private readonly inTransaction: () => boolean,
  ) {}

  read<Result>(work: Work<Result>): Promise<Result> {
    // Reads wait for a round now and then, so that a loop of them cannot starve everything else.
    if (this.committing || ++this.readsSinceRound > JOBS_PER_ROUND) {
      return this.enqueue(this.reads, work);
    }
    return this.readNow(work);
  }

  write<Result>(work: Work<Result>): Promise<Result> {
    return this.enqueue(this.writes, work);
  }

  private enqueue<Result>(jobs: Job[], work: Work<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      jobs.push({ work, resolve: resolve as Job['resolve'], reject });
      this.schedule();
    });
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => void this.runRound(performance.now() + SLICE_MS));
  }

  private async runRound(sliceEnd: number): Promise<void> {
    if (this.writes.length > 0) await this.commit(this.writes.splice(0, JOBS_PER_ROUND));
    this.readsSinceRound = 0;
    for (const { work, resolve, reject } of this.reads.splice(0, JOBS_PER_ROUND)) {
      await this.readNow(work).then(resolve, reject);
    }
    // Turns that this round lets go on are soon back with more, and need not wait for the event loop.
    const goOn = performance.now() < sliceEnd;
    process.nextTick(() => {
      const waiting = this.writes.length + this.reads.length > 0;
      if (waiting && goOn) return void this.runRound(sliceEnd);
      this.scheduled = false;
      if (waiting) this.schedule();
    });
  }

  private async readNow<Result>(work: Work<Result>): Promise<Result> {
    try {
      return await work(this.sql);
    } catch (error) {
      throw asOutage(error) ?? error;
    }
  }

  private async commit(batch: Job[]): Promise<void> {
    this.committing = true;
    try {
      // Savepoints are slow, and a refusal is rare: pay for them only after one.
      const settle = (await this.tryTogether(batch)) ?? (await this.tryApart(batch));
      this.commits++;
      for (const settleJob of settle) settleJob();
    } catch (error) {
      await this.rollBack();
      for (const job of batch) job.reject(asOutage(error) ?? error);
    }
    this.committing = false;
  }

  private async tryTogether(batch: Job[]): Promise<(() => void)[] | undefined> {
    const settle: (() => void)[] = [];
    await this.sql.run('BEGIN IMMEDIATE');
    try {
      for (const job of batch) {
        const result = await job.work(this.sql);
        settle.push(() => job.resolve(result));
      }
    } catch (error) {
      if (batch.length === 1 || asOutage(error)) throw error;
      await this.rollBack();
      return undefined;
    }
    await this.sql.run('COMMIT');
    return settle;
  }

  private async tryApart(batch: Job[]): Promise<(() => void)[]> {
    const settle: (() => void)[] = [];
    await this.sql.run('BEGIN IMMEDIATE');
    for (const job of batch) {
      await this.sql.run('SAVEPOINT job');
      try {
        const result = await job.work(this.sql);
        settle.push(() => job.resolve(result));
      } catch (error) {
        if (asOutage(error)) throw error;
        await this.sql.run('ROLLBACK TO job');
        settle.push(() => job.reject(error));
      }
      await this.sql.run('RELEASE job');
    }
    await this.sql.run('COMMIT');
    return settle;
  }

  /** SQLite has already rolled back after some errors, such as a full disk. */
  private async rollBack(): Promise<void> {
    if (this.inTransaction()) await this.sql.run('ROLLBACK').catch(() => undefined);
  }
}

function asOutage(error: unknown): StoreUnavailableError | undefined {
  const cause = driverErrorOf(error);
  return OUTAGE.test(cause.code ?? '')
    ? new StoreUnavailableError(messageOf(cause), error)
    : undefined;
}
