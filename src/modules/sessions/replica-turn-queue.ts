import { createHash } from 'node:crypto';
import { createPostgresBackend, Queue, runMigrations, Worker } from 'bullmq';
import type { Pool } from 'pg';
import { messageOf, type HostLogger, type Limits } from '../../../libs/sdk';
import type { Journal, SessionKey } from '../journal';
import { connectionSettings, PreparingPool } from '../journal/postgres.store';
import type { Workloads } from '../roster';
import { Batcher } from './batcher';
import { InProcessTurnQueue } from './in-process-turn-queue';
import { NOT_HELD } from './session-transitions';
import { TurnQueue, type RunSession } from './turn-queue';

interface Delivery {
  session: SessionKey;
  urgent: boolean;
}

interface Lane {
  queue: Pick<Queue<Delivery>, 'add' | 'close'>;
  worker: Pick<Worker, 'pause' | 'close'>;
}

const POOL_SIZE = 5;
const SWEEP_PAGE = 1000;
const HAS_WORK = `SELECT id, name, workload FROM mast_sessions
  WHERE pending > 0 AND status IN ('ready', 'running') AND (status = 'running' OR ${NOT_HELD})`;

/**
 * Shares sessions among replicas through BullMQ, with a queue for each workload. A job's id is its
 * session's, so a session has one job at most, and holding that job is the right to run it. Adding
 * a job that exists does nothing, which makes it safe to offer any session that has work again.
 */
export class ReplicaTurnQueue extends TurnQueue {
  private readonly lanes = new Map<string, Lane>();
  /** Keeps the cap on running turns across workloads, and one run for a job delivered twice. */
  private readonly local: InProcessTurnQueue;
  private readonly held = new Map<number, (() => void)[]>();
  private readonly running = new Set<number>();
  private readonly offers = new Batcher<Delivery>((batch) => this.addJobs(batch));
  /** Apart, so that an approval does not wait while a burst is being added. */
  private readonly urgentOffers = new Batcher<Delivery>((batch) => this.addJobs(batch));
  private readonly finished = new Batcher<number>((ids) => this.offerAgain(ids));
  private pool?: Pool;
  private sweeper?: NodeJS.Timeout;
  private stopped = false;
  private closing?: Promise<void>;
  private lastProblem?: string;

  constructor(
    private readonly url: string,
    private readonly journal: Journal,
    private readonly workloads: Workloads,
    private readonly limits: Limits,
    private readonly logger: HostLogger,
  ) {
    super();
    this.local = new InProcessTurnQueue(limits);
  }

  async start(run: RunSession): Promise<void> {
    const names = this.workloads.all.map(({ roster }) => roster.workload.name);
    const pool = (this.pool = new PreparingPool({
      ...connectionSettings(this.url),
      // A job that a server crash loses is found again by a sweep.
      options: '-c search_path=bullmq -c synchronous_commit=off',
      // Each worker keeps one connection to listen on.
      max: POOL_SIZE + names.length,
    }));
    // Each workload's queue and worker listen too, and Node warns on stderr past ten listeners.
    pool.setMaxListeners(0).on('error', (error) => this.report(error));
    const client = await pool.connect();
    await runMigrations(client).finally(() => client.release());

    await this.local.start(async (session) => {
      this.running.add(session.id);
      await run(session);
      this.running.delete(session.id);
      this.release(session.id);
    });
    for (const name of names) this.lanes.set(name, await this.openLane(name, pool));
    void this.sweep(0);
  }

  enqueue(session: SessionKey, urgent: boolean): void {
    // A job that is held here is offered again as soon as it has finished.
    if (this.closing || this.held.has(session.id)) return;
    (urgent ? this.urgentOffers : this.offers).add({ session, urgent });
  }

  standAside(until: Promise<void>): Promise<boolean> {
    return this.local.standAside(until);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.sweeper);
    await this.local.stop();
    await Promise.all([...this.lanes.values()].map(({ worker }) => worker.pause(true)));
    for (const id of this.held.keys()) if (!this.running.has(id)) this.release(id);
  }

  close(): Promise<void> {
    return (this.closing ??= this.closeLanes());
  }

  private async openLane(workload: string, connection: Pool): Promise<Lane> {
    const name = `mast-${createHash('sha256').update(workload).digest('hex').slice(0, 16)}`;
    const { runningTurns, turnLockMs } = this.limits;
    const queue = new Queue(name, { connection }, createPostgresBackend);
    const worker = new Worker(
      name,
      ({ data }: { data: Delivery }) => this.hold(data),
      {
        connection,
        concurrency: runningTurns,
        lockDuration: Math.ceil(turnLockMs),
        lockRenewTime: Math.ceil(turnLockMs / 3),
        stalledInterval: Math.ceil(turnLockMs / 3),
        // The journal's own breaker decides when a session has crashed too often.
        maxStalledCount: 1_000_000,
        runRetryDelay: 500,
        drainDelay: 1,
      },
      createPostgresBackend,
    );
    // While it has a free slot the worker is already fetching, so a second fetch would find nothing.
    const processJob = worker.processJob.bind(worker);
    worker.processJob = (job, token) => processJob(job, token, () => false);
    worker.on('completed', ({ data }) => this.finished.add(data.session.id));
    worker.on('error', (error) => this.report(error));
    queue.on('error', (error) => this.report(error));
    await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);
    return { queue, worker };
  }

  private hold({ session, urgent }: Delivery): Promise<void> {
    if (this.stopped) return Promise.resolve();
    return new Promise((done) => {
      const earlier = this.held.get(session.id);
      this.held.set(session.id, [...(earlier ?? []), done]);
      if (!earlier) this.local.enqueue(session, urgent);
    });
  }

  private release(id: number): void {
    for (const done of this.held.get(id) ?? []) done();
    this.held.delete(id);
  }

  private async addJobs(deliveries: Delivery[]): Promise<void> {
    // Not `addBulk`, whose temporary tables cost the server more than ten single adds.
    const adds = deliveries.map(async (data) => {
      const { session, urgent: lifo } = data;
      const options = { jobId: `s${session.id}`, lifo, removeOnComplete: true, removeOnFail: true };
      await this.lanes.get(session.workload)?.queue.add('turn', data, options);
    });
    // What is not added now is found by a sweep.
    await Promise.all(adds).catch((error) => this.report(error));
  }

  /** Work that arrived while the session's job still existed could not add one of its own. */
  private async offerAgain(ids: number[]): Promise<void> {
    const sessions = await this.withWork(`status = 'ready' AND id = ANY (?)`, `{${ids.join()}}`);
    for (const session of sessions) this.urgentOffers.add({ session, urgent: true });
  }

  /** Finds sessions whose job was never added, or was lost, a page at a time. */
  private async sweep(after: number): Promise<void> {
    const page = await this.withWork(`id > ? ORDER BY id LIMIT ${SWEEP_PAGE}`, after);
    // One at a time: most have a job already, and a page at once would crowd workers off the pool.
    for (const session of page) {
      if (this.stopped) return;
      if (!this.held.has(session.id)) await this.addJobs([{ session, urgent: false }]);
    }
    if (this.stopped) return;
    const next = page.length === SWEEP_PAGE ? page.at(-1)!.id : 0;
    this.sweeper = setTimeout(() => void this.sweep(next), this.limits.turnLockMs / 5);
  }

  private withWork(condition: string, value: string | number): Promise<SessionKey[]> {
    return this.journal
      .read((sql) => sql.all<SessionKey>(`${HAS_WORK} AND ${condition}`, [value]))
      .catch(() => []);
  }

  private async closeLanes(): Promise<void> {
    await this.stop();
    const lanes = [...this.lanes.values()];
    const handOver = async (): Promise<void> => {
      await Promise.all(lanes.map(({ worker }) => worker.close()));
      await this.finished.idle();
      await Promise.all([this.offers.idle(), this.urgentOffers.idle()]);
      await Promise.all(lanes.map(({ queue }) => queue.close()));
      await this.pool?.end();
    };
    // With the server down, a job cannot be given back. Its lock runs out instead.
    let timer: NodeJS.Timeout | undefined;
    const patience = new Promise((giveUp) => (timer = setTimeout(giveUp, 5000)));
    await Promise.race([handOver().catch((error) => this.report(error)), patience]);
    clearTimeout(timer);
  }

  private report(cause: unknown): void {
    const error = messageOf(cause);
    if (error !== this.lastProblem) this.logger.warn({ error }, 'turn queue error');
    this.lastProblem = error;
  }
}
