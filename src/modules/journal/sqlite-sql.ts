import type Sqlite from 'better-sqlite3';
import type { EntityManager } from 'typeorm';
import { type Sql, type SqlValue } from './database';

/** A filter can be put together in many ways, so the cache of statements needs a bound. */
const MOST_STATEMENTS = 500;

/** An update of the row whose id is the last parameter, and the columns that it gives back. */
const UPDATE_BY_ID = /^(UPDATE (\w+) .+ (?:WHERE|AND) id = \?)\s+RETURNING (.+)$/s;

type Statement = Sqlite.Statement<SqlValue[], SqlValue[]>;

interface Prepared {
  /** Runs first. If it changes its row, `statement` reads that row back. */
  update?: Statement;
  statement: Statement;
  columns: string[];
}

/** Statements on TypeORM's connection, each prepared once. */
export class SqliteSql implements Sql {
  readonly dialect = 'sqlite';
  private readonly statements = new Map<string, Prepared>();

  constructor(
    private readonly connection: Sqlite.Database,
    readonly repositories: () => Promise<EntityManager>,
  ) {}

  all<Row>(text: string, parameters: SqlValue[] = []): Promise<Row[]> {
    return this.using(text, parameters, readRows<Row>);
  }

  one<Row>(text: string, parameters: SqlValue[] = []): Promise<Row | undefined> {
    return this.using(text, parameters, readRow<Row>);
  }

  run(text: string, parameters: SqlValue[] = []): Promise<number> {
    return this.using(text, parameters, countChanges);
  }

  private using<Result>(
    text: string,
    parameters: SqlValue[],
    use: (prepared: Prepared, parameters: SqlValue[]) => Result,
  ): Promise<Result> {
    try {
      return Promise.resolve(use(this.statements.get(text) ?? this.prepare(text), parameters));
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  private prepare(text: string): Prepared {
    // RETURNING makes a temporary table each time, which costs more than a second statement.
    const [, update, table, given] = UPDATE_BY_ID.exec(text) ?? [];
    const statement = this.compile(update ? `SELECT ${given} FROM ${table} WHERE id = ?` : text);
    const columns = statement.reader ? statement.raw().columns() : [];
    const prepared = {
      update: update ? this.compile(update) : undefined,
      statement,
      columns: columns.map(({ name }) => name),
    };
    if (this.statements.size >= MOST_STATEMENTS) this.statements.clear();
    this.statements.set(text, prepared);
    return prepared;
  }

  private compile(text: string): Statement {
    return this.connection.prepare(
      text
        // SQLite plans a statement afresh each time that a bare limit is bound.
        .replaceAll('LIMIT ?', 'LIMIT +?')
        // Work that fails is rolled back whole, so no statement needs to keep an undo log of its own.
        .replace(/^(INSERT|UPDATE) /, '$1 OR FAIL '),
    );
  }
}

function readRows<Row>(prepared: Prepared, parameters: SqlValue[]): Row[] {
  const bound = afterUpdate(prepared, parameters);
  const rows = bound ? prepared.statement.all(...bound) : [];
  return rows.map((values) => toRow<Row>(prepared.columns, values));
}

function readRow<Row>(prepared: Prepared, parameters: SqlValue[]): Row | undefined {
  const bound = afterUpdate(prepared, parameters);
  const values = bound && prepared.statement.get(...bound);
  return values && toRow<Row>(prepared.columns, values);
}

function countChanges({ update, statement }: Prepared, parameters: SqlValue[]): number {
  return (update ?? statement).run(...parameters).changes;
}

/** The parameters to read with, unless there is no row to read. */
function afterUpdate({ update }: Prepared, parameters: SqlValue[]): SqlValue[] | undefined {
  if (!update) return parameters;
  return update.run(...parameters).changes > 0 ? parameters.slice(-1) : undefined;
}

/** The driver takes twice as long to make the objects itself. */
function toRow<Row>(columns: string[], values: SqlValue[]): Row {
  const row: Record<string, unknown> = {};
  for (let at = 0; at < columns.length; at++) row[columns[at]!] = values[at];
  return row as Row;
}
