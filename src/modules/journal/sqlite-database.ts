import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { DataSource, EntitySchema } from 'typeorm';
import { ConfigProblem, HostError, messageOf } from '../../../libs/sdk';
import { StoreUnavailableError, type Database, type Work } from './database';
import { needsMigration, newDataSource } from './migrate';
import { LogSync } from './sqlite-log-sync';
import { isStoreLocked, lockStore } from './sqlite-owner-lock';
import { SqliteSql } from './sqlite-sql';
import { SqliteWriter } from './sqlite-writer';
import { IN_MEMORY, type Access } from './store-location';

export class SqliteDatabase implements Database {
  readonly shared = false;
  private closed = false;

  private constructor(
    readonly label: string,
    private readonly access: Access,
    private readonly writer: SqliteWriter,
    private readonly log: LogSync | undefined,
    private readonly release: () => void,
  ) {}

  static async open(file: string, access: Access, entities: EntitySchema[]): Promise<Database> {
    let unlock: (() => void) | undefined;
    let connection: Sqlite.Database | undefined;
    const release = (): void => {
      connection?.close();
      unlock?.();
    };

    try {
      if (file !== IN_MEMORY) unlock = claimFile(file, access);
      const opened = (connection = new Sqlite(file, { readonly: access === 'reader' }));
      let dataSource: Promise<DataSource> | undefined;
      const orm = (): Promise<DataSource> => (dataSource ??= dataSourceOn(opened, entities));
      const sql = new SqliteSql(opened, async () => (await orm()).manager);
      if (await needsMigration(sql, file, access)) {
        opened.exec(CREATION_PRAGMAS);
        await (await orm()).runMigrations({ transaction: 'all' });
      }
      if (access !== 'reader') opened.exec(CONNECTION_PRAGMAS);
      const writer = new SqliteWriter(sql, () => opened.inTransaction);
      // A file system that cannot share memory has no log, and there SQLite syncs every commit.
      const logged = opened.pragma('journal_mode', { simple: true }) === 'wal';
      if (!logged) opened.pragma('synchronous = FULL');
      const log = logged ? new LogSync(file, () => writer.commits) : undefined;
      return new SqliteDatabase(file, access, writer, log, release);
    } catch (cause) {
      release();
      if (cause instanceof HostError) throw cause;
      const problem = `Cannot open the session store ${file}: ${messageOf(cause)}`;
      throw new ConfigProblem('store_unusable', problem, { cause });
    }
  }

  read<Result>(work: Work<Result>): Promise<Result> {
    return this.closed ? refuseClosed() : this.writer.read(work);
  }

  write<Result>(work: Work<Result>): Promise<Result> {
    return this.closed ? refuseClosed() : this.writer.write(work);
  }

  sync(): Promise<unknown> {
    return this.closed ? refuseClosed() : (this.log?.sync() ?? Promise.resolve());
  }

  isServed(): Promise<boolean> {
    return Promise.resolve(
      takesLock(this.access) ? this.access === 'owner' : isStoreLocked(this.label),
    );
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    const nothing = (): Promise<void> => Promise.resolve();
    await Promise.allSettled([this.writer.read(nothing), this.writer.write(nothing)]);
    await this.log?.close();
    this.release();
  }
}

// Small pages waste less of each event's last page. The size must be set before WAL is.
const CREATION_PRAGMAS = 'PRAGMA page_size = 2048; PRAGMA journal_mode = WAL';
// Work is nearly all on the newest pages, and a small cache of them stays in the processor's own.
const CONNECTION_PRAGMAS = `
  PRAGMA cache_size = -1024;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA temp_store = MEMORY;
  PRAGMA wal_autocheckpoint = 10000;
  PRAGMA journal_size_limit = 33554432`;

async function dataSourceOn(
  connection: Sqlite.Database,
  entities: EntitySchema[],
): Promise<DataSource> {
  // TypeORM calls `new` on its driver, and must get the connection that the writer guards.
  function driver(): Sqlite.Database {
    return connection;
  }
  const options = { type: 'better-sqlite3', database: IN_MEMORY, driver, entities } as const;
  return (await newDataSource(options)).initialize();
}

function claimFile(file: string, access: Access): (() => void) | undefined {
  if (!existsSync(file)) {
    if (access !== 'owner') {
      throw new ConfigProblem('store_missing', `There is no session store at ${file}.`, {
        hint: "Pass the daemon's store with --session-db.",
      });
    }
    // Transcripts are as sensitive as the systems that the tools read.
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    closeSync(openSync(file, 'a', 0o600));
  }
  return takesLock(access) ? lockStore(file) : undefined;
}

function takesLock(access: Access): boolean {
  return access === 'owner' || access === 'offline';
}

function refuseClosed(): Promise<never> {
  return Promise.reject(new StoreUnavailableError('it has been closed'));
}
