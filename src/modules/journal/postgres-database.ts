import pg, { type PoolClient } from 'pg';
import type { DataSource, DataSourceOptions, EntityManager, EntitySchema } from 'typeorm';
import { ConfigProblem, HostError, messageOf } from '../../../libs/sdk';
import {
  allOf,
  driverErrorOf,
  StoreUnavailableError,
  type Database,
  type Sql,
  type Work,
  type WriteOptions,
} from './database';
import type { EventFeed } from './event-feed';
import { needsMigration, newDataSource } from './migrate';
import { PostgresBatches } from './postgres-batches';
import { SharedConnection, type Lease } from './postgres-pipeline';
import { PostgresHints, SERVING_LOCK } from './postgres-hints';
import { connectionSettings, labelOf, NUMBER_TYPES } from './postgres.store';
import { explain, PostgresSql } from './postgres-sql';
import type { Access } from './store-location';

const POOL_SIZE = 10;
const MIGRATION_LOCK = SERVING_LOCK + 1;
/** A server that has stopped answering without closing the connection is given up on. */
const QUERY_TIMEOUT_MS = 60_000;
const PASSWORD_HINT = 'Give the password in PGPASSWORD.';
const DEADLOCK = '40P01';
const TRIES_AFTER_DEADLOCK = 5;

/** Every commit is as durable as the server makes it: a replica cannot know what a restart lost. */
export class PostgresDatabase implements Database {
  readonly shared = true;
  private closed = false;
  private readonly working = new Set<Promise<unknown>>();
  private readonly batches = new PostgresBatches((work) => this.retried(work));
  private readonly reads = new SharedConnection(() => this.connect());

  private constructor(
    readonly label: string,
    private readonly source: DataSource | pg.Pool,
    private readonly hints?: PostgresHints,
  ) {}

  static async open(
    url: string,
    access: Access,
    entities: EntitySchema[],
    feed: EventFeed,
  ): Promise<Database> {
    const label = labelOf(url);
    const extra = {
      ...connectionSettings(url),
      max: POOL_SIZE,
      types: NUMBER_TYPES,
      pipeline: true,
      query_timeout: QUERY_TIMEOUT_MS,
    };
    // An idle connection that breaks is dropped from the pool, and nothing was waiting on it.
    const poolErrorHandler = (): void => undefined;
    const options = {
      type: 'postgres',
      driver: pg,
      nativeDriver: false,
      installExtensions: false,
      poolErrorHandler,
      extra,
      entities,
    } as const;
    const source =
      access === 'reader' || access === 'shared'
        ? new pg.Pool(extra)
            .on('error', poolErrorHandler)
            .on('connect', (client) => client.on('error', poolErrorHandler))
        : await newDataSource(options);
    const dataSource = source instanceof pg.Pool ? undefined : source;
    const hints = access === 'owner' ? new PostgresHints(url, feed) : undefined;
    const database = new PostgresDatabase(label, source, hints);
    try {
      await dataSource?.initialize();
      await database.write(async (sql) => {
        // Replicas that start together migrate one after another.
        await sql.run(`SET LOCAL idle_in_transaction_session_timeout = 0;
          SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
        if (await needsMigration(sql, label, access)) await migrate(sql, label, options);
      });
      if (access === 'offline' && (await database.isServed())) {
        throw new ConfigProblem('store_in_use', `A mast process is serving ${label}.`, {
          hint: 'Go through it with --addr, or stop every replica first.',
        });
      }
      await hints?.start();
      return database;
    } catch (cause) {
      await database.close();
      if (cause instanceof HostError) throw cause;
      const problem = messageOf(cause) || driverErrorOf(cause).code;
      throw new ConfigProblem(
        'store_unusable',
        `Cannot open the session store ${label}: ${problem}`,
        { hint: /password/.test(problem ?? '') ? PASSWORD_HINT : undefined },
      );
    }
  }

  read<Result>(work: Work<Result>): Promise<Result> {
    if (this.closed) return Promise.reject(new StoreUnavailableError('it has been closed'));
    return this.track(this.reads.use(({ sql }) => work(sql)).catch(explainOrm));
  }

  write<Result>(work: Work<Result>, options?: WriteOptions): Promise<Result> {
    if (this.closed) return Promise.reject(new StoreUnavailableError('it has been closed'));
    const session = options?.session;
    return this.track(session ? this.batches.write(work, session) : this.retried(work));
  }

  sync(): Promise<unknown> {
    return Promise.resolve();
  }

  async isServed(): Promise<boolean> {
    if (this.hints) return true;
    return this.read(hasReplicas);
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await Promise.allSettled(this.working);
    await this.hints?.close();
    if (this.source instanceof pg.Pool) await this.source.end();
    else if (this.source.isInitialized) await this.source.destroy();
  }

  private async track<Result>(work: Promise<Result>): Promise<Result> {
    this.working.add(work);
    try {
      return await work;
    } finally {
      this.working.delete(work);
    }
  }

  private async retried<Result>(work: Work<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.transact(work);
      } catch (error) {
        if (driverErrorOf(error).code !== DEADLOCK || tries > TRIES_AFTER_DEADLOCK) throw error;
      }
    }
  }

  private async transact<Result>(work: Work<Result>): Promise<Result> {
    const { sql, client, release } = await this.connect(true);
    try {
      // The first statement follows BEGIN without waiting for its answer.
      const [, result] = await allOf<unknown>([sql.run('BEGIN'), work(sql)]);
      await sql.run('COMMIT');
      return result as Result;
    } catch (error) {
      await sql.run('ROLLBACK').catch(() => client.end());
      return explainOrm(error);
    } finally {
      release();
    }
  }

  private async connect(inTransaction = false): Promise<Lease & { sql: Sql }> {
    const { source } = this;
    const runner = source instanceof pg.Pool ? undefined : source.createQueryRunner();
    const client = (await (runner ?? (source as pg.Pool)).connect().catch((error: unknown) => {
      throw explain(error);
    })) as PoolClient;
    // TypeORM must not begin and commit a transaction of its own inside ours.
    if (runner) Object.assign(runner, { isTransactionActive: inTransaction });
    const release = (): void => void (runner ?? client).release();
    const repositories = (): Promise<EntityManager> =>
      runner
        ? Promise.resolve(runner.manager)
        : Promise.reject(new Error('opened without TypeORM'));
    return { client, release, sql: new PostgresSql(client, repositories) };
  }
}

async function hasReplicas(sql: Sql): Promise<boolean> {
  const holder = await sql.one(`SELECT 1 FROM pg_locks
    WHERE locktype = 'advisory' AND objid = ${SERVING_LOCK}
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`);
  return holder !== undefined;
}

async function migrate(sql: Sql, label: string, options: DataSourceOptions): Promise<void> {
  // A replica checks the format only when it starts, and would go on writing the old one.
  if (await hasReplicas(sql)) {
    throw new ConfigProblem('store_in_use', `${label} needs migrating, and is being served.`, {
      hint: 'Stop every replica of the older release first. The store was not changed.',
    });
  }
  // Rewriting a large table may take longer than any other statement is given.
  const extra = { ...(options.extra as object), query_timeout: undefined };
  const source = await (await newDataSource({ ...options, extra })).initialize();
  await source.runMigrations({ transaction: 'all' }).finally(() => source.destroy());
}

function explainOrm(error: unknown): never {
  const fromTypeOrm = error instanceof Error && /^Query(Failed|Runner)/.test(error.name);
  throw fromTypeOrm ? explain(error) : error;
}
