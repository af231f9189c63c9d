import { EntitySchema } from 'typeorm/entity-schema/EntitySchema.js';
import type { JournalEvent } from '../../../libs/sdk';
import {
  codesOf,
  column,
  toEvent,
  type EventRow,
  type Journal,
  type SessionKey,
  type SessionRow,
  type Sql,
  type SqlValue,
} from '../journal/journal.store';

export type TaskPhase = 'working' | 'input-required' | 'completed' | 'failed' | 'canceled';

interface OwnerRow {
  session_id: number;
  caller: string;
  context_id: string;
}

/** A task is a session, so all of its state but its owner is the journal's. */
export type TaskRow = SessionRow & OwnerRow & { phase: TaskPhase };

export interface TaskFilter {
  caller: string;
  workloads: readonly string[];
  contextId?: string;
  phase?: string;
  since?: number;
}

export interface PageRequest {
  size: number;
  /** The `updated_at` and `id` of the last task on the page before. */
  after?: [number, number];
}

export const TaskEntity = new EntitySchema<OwnerRow>({
  name: 'mast_a2a_tasks',
  columns: { session_id: column.integerKey, caller: column.text, context_id: column.text },
});

// A session's row does not say that an operator stopped its last turn; only the journal does.
const PHASE = `CASE
  WHEN s.aborted IS NOT NULL THEN 'canceled'
  WHEN s.status = 'parked' THEN 'input-required'
  WHEN s.pending > 0 THEN 'working'
  WHEN s.failure IS NOT NULL THEN 'failed'
  WHEN (SELECT type FROM mast_events WHERE session_id = s.id
        AND type IN (${codesOf('turn.started', 'turn.cancelled')})
        ORDER BY seq DESC LIMIT 1) = ${codesOf('turn.cancelled')} THEN 'canceled'
  ELSE 'completed' END`;

const TASKS = 'mast_a2a_tasks t JOIN mast_sessions s ON s.id = t.session_id';
const SELECT = `SELECT s.*, t.*, ${PHASE} AS phase FROM ${TASKS}`;

/** Of stored messages and answers in one task's history, and of tasks on one page. */
export const REPLY_BYTES = 4 * 1024 * 1024;

const LATEST_EXCHANGES = `FROM mast_events
  WHERE session_id = ? AND seq <= ? AND type IN (${codesOf('turn.received', 'turn.ended')})
  ORDER BY seq DESC LIMIT ?`;

type Exchanged = 'turn.received' | 'turn.ended';

/** Who owns each task, and the context that it was filed under. */
export class TaskStore {
  constructor(journal: Journal) {
    journal.register([TaskEntity]);
  }

  async add(sql: Sql, session: SessionKey, caller: string, contextId: string): Promise<void> {
    await sql.run('INSERT INTO mast_a2a_tasks (session_id, caller, context_id) VALUES (?, ?, ?)', [
      session.id,
      caller,
      contextId,
    ]);
  }

  find(sql: Sql, id: string, caller: string): Promise<TaskRow | undefined> {
    return sql.one<TaskRow>(`${SELECT} WHERE s.name = ? AND t.caller = ?`, [id, caller]);
  }

  /** Most recently changed first. It gives one row more than `size` if another page follows. */
  async list(
    sql: Sql,
    { caller, workloads, contextId, phase, since }: TaskFilter,
    { size, after }: PageRequest,
  ): Promise<{ rows: TaskRow[]; total: number }> {
    if (workloads.length === 0) return { rows: [], total: 0 };
    const conditions: [string, ...(SqlValue | undefined)[]][] = [
      ['t.caller = ?', caller],
      [`s.workload IN (${workloads.map(() => '?').join(', ')})`, ...workloads],
      ['t.context_id = ?', contextId],
      ['s.updated_at >= ?', since],
      [`${PHASE} = ?`, phase],
    ];
    const given = conditions.filter(([, value]) => value !== undefined);
    const where = given.map(([condition]) => condition).join(' AND ');
    const values = given.flatMap(([, ...each]) => each as SqlValue[]);

    const count = await sql.one<{ total: number }>(
      `SELECT count(*) AS total FROM ${TASKS} WHERE ${where}`,
      values,
    );
    // The page is chosen first, so that a phase is worked out only for the rows on it.
    const rows = await sql.all<TaskRow>(
      `${SELECT} WHERE s.id IN (
         SELECT s.id FROM ${TASKS} WHERE ${where} ${after ? 'AND (s.updated_at, s.id) < (?, ?)' : ''}
         ORDER BY s.updated_at DESC, s.id DESC LIMIT ?)
       ORDER BY s.updated_at DESC, s.id DESC`,
      [...values, ...(after ?? []), size + 1],
    );
    return { rows, total: Number(count?.total) };
  }

  /**
   * The latest messages to the task and ends of its turns, as of `row`, oldest first. It gives as
   * many as fit in `REPLY_BYTES`, and the last one whatever its size.
   */
  async exchanges(sql: Sql, row: TaskRow, limit: number): Promise<JournalEvent<Exchanged>[]> {
    const rows = await sql.all<EventRow>(
      `SELECT seq, at, version, type, data ${LATEST_EXCHANGES}`,
      [row.id, row.last_seq, limit > 1 ? await this.fitting(sql, row, limit) : limit],
    );
    return rows.reverse().map(toEvent) as JournalEvent<Exchanged>[];
  }

  private async fitting(sql: Sql, row: TaskRow, limit: number): Promise<number> {
    const sizes = await sql.all<{ bytes: number }>(
      `SELECT octet_length(data) AS bytes ${LATEST_EXCHANGES}`,
      [row.id, row.last_seq, limit],
    );
    let total = 0;
    const firstOver = sizes.findIndex(({ bytes }) => (total += bytes) > REPLY_BYTES);
    return firstOver === -1 ? limit : Math.max(firstOver, 1);
  }
}
