import { Limits, printable, Refusal, type JournalEvent } from '../../../libs/sdk';
import {
  codesOf,
  EVENT_CODES,
  UnknownSessionError,
  type Journal,
  type SessionKey,
  type SessionRow,
  type Sql,
} from '../journal/journal.store';
import { HISTORY_BYTES } from './session-limits';
import { holdOn, NOT_HELD, sessionTransitions } from './session-transitions';
import { WriteWithheld, type TurnSuspended } from './turn-stops';

export { holdOn };

export interface NewSession {
  name: string;
  workload: string;
  user: string;
  at: number;
}

type ReadyListener = (session: SessionKey, cause: JournalEvent) => void;

const LONGEST_ID = 512;
const RESERVED_SUFFIX = ':mast-ops';

const CLAIM = `UPDATE mast_sessions SET status = 'running', epoch = epoch + 1, appends = 0,
    stop_seq = 0, interrupted = NULL
  WHERE status IN ('ready', 'running') AND ${NOT_HELD} AND id = ?
  RETURNING epoch, ${HISTORY_BYTES} AS bytes`;

export function checkSessionId(id: string): void {
  const refuse = (problem: string): Refusal =>
    new Refusal('invalid', 'invalid_session_id', `a session id ${problem}`);
  if (typeof id !== 'string') throw refuse('must be a string, such as the `session` of a result');
  if (id === '') throw refuse('cannot be empty');
  if (id.length > LONGEST_ID) throw refuse(`has at most ${LONGEST_ID} characters`);
  if (printable(id) !== id) throw refuse('cannot hold control characters');
  if (id.endsWith(RESERVED_SUFFIX)) throw refuse(`that ends in ${RESERVED_SUFFIX} is reserved`);
}

export function keyOfSession({ id, name, workload }: SessionKey): SessionKey {
  return { id, name, workload };
}

/** Each session's row: whether it has a turn to run, and who is running it. */
export class SessionStore {
  private readyListener?: ReadyListener;
  private writesWithheld?: TurnSuspended;

  constructor(journal: Journal, limits = new Limits()) {
    journal.register(
      [],
      sessionTransitions((session, cause) => this.readyListener?.(session, cause), limits),
    );
    journal.register([], {
      'effect.started': () =>
        this.writesWithheld && Promise.reject(new WriteWithheld(this.writesWithheld)),
    });
  }

  /** From now on, a run of this host that comes to a write is suspended before its intent. */
  withholdWrites(stop: TurnSuspended): void {
    this.writesWithheld = stop;
  }

  onReady(listener: ReadyListener): void {
    this.readyListener = listener;
  }

  find(sql: Sql, name: string): Promise<SessionRow | undefined> {
    checkSessionId(name);
    return sql.one<SessionRow>('SELECT * FROM mast_sessions WHERE name = ?', [name]);
  }

  async get(sql: Sql, name: string): Promise<SessionRow> {
    const row = await this.find(sql, name);
    if (!row) throw new UnknownSessionError(name);
    return row;
  }

  /** Refuses a session that takes no turns. */
  async unheld(sql: Sql, name: string): Promise<SessionKey> {
    checkSessionId(name);
    const row = await sql.one<SessionRow>(
      'SELECT id, workload, aborted, paused, halted FROM mast_sessions WHERE name = ?',
      [name],
    );
    if (!row) throw new UnknownSessionError(name);
    const hold = holdOn(name, row);
    if (hold) throw hold;
    return { id: row.id, name, workload: row.workload };
  }

  /** Gives the session that already has the name, if there is one, whatever its workload. */
  async findOrCreate(sql: Sql, { name, workload, user, at }: NewSession): Promise<SessionKey> {
    checkSessionId(name);
    const created = await sql.one<Pick<SessionRow, 'id'>>(
      `INSERT INTO mast_sessions (name, workload, user_id, created_at, updated_at)
       VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING RETURNING id`,
      [name, workload, user, at, at],
    );
    return created ? { id: created.id, name, workload } : keyOfSession(await this.get(sql, name));
  }

  /** Gives the new epoch, which fences off any earlier run, or nothing if there is no turn to run. */
  claim(sql: Sql, { id }: SessionKey): Promise<{ epoch: number; bytes: number } | undefined> {
    return sql.one(CLAIM, [id]);
  }

  /** Whether a turn has begun and not ended. */
  async isMidTurn(sql: Sql, { id }: SessionKey): Promise<boolean> {
    const latest = await sql.one<{ type: number }>(
      `SELECT type FROM mast_events WHERE session_id = ?
       AND type IN (${codesOf('turn.started', 'turn.ended')}) ORDER BY seq DESC LIMIT 1`,
      [id],
    );
    return latest?.type === EVENT_CODES['turn.started'];
  }

  /**
   * For a delivered session that could not be claimed. If it is still down as running, that run died
   * under a hold: this fences it off, and gives the reason to show.
   */
  async releaseDeadRun(sql: Sql, { id }: SessionKey): Promise<string | undefined> {
    const row = await sql.one<{ interrupted: string }>(
      `UPDATE mast_sessions SET status = 'ready', epoch = epoch + 1,
         interrupted = coalesce(interrupted, 'the host died')
       WHERE id = ? AND status = 'running' AND NOT (${NOT_HELD}) RETURNING interrupted`,
      [id],
    );
    return row?.interrupted;
  }

  /** Sessions with a turn that was running or waiting to, oldest first. */
  unfinished(sql: Sql): Promise<SessionRow[]> {
    return sql.all<SessionRow>(
      `SELECT * FROM mast_sessions WHERE pending > 0 AND status IN ('ready', 'running')
       ORDER BY updated_at, id`,
    );
  }

  /** Turns that have been accepted and are neither running nor parked. */
  async waitingTurns(sql: Sql): Promise<number> {
    const row = await sql.one<{ waiting: number | null }>(
      `SELECT sum(CASE WHEN status = 'ready' THEN pending ELSE pending - 1 END) AS waiting
       FROM mast_sessions WHERE pending > 0`,
    );
    return row?.waiting ?? 0;
  }
}
