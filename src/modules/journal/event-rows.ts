import { ConfigProblem, jsonOf, type JournalEvent } from '../../../libs/sdk';
import type { Sql, SqlValue } from './database';
import { EVENT_CODES, typeOfCode } from './event-codes';
import type { EventRow, SessionRow } from './journal.entities';

const EVENT_FORMAT = 1;

/** Bounds the number of distinct statements, and the parameters in each. */
const ROWS_PER_INSERT = 16;

const INSERTS = Array.from({ length: ROWS_PER_INSERT + 1 }, (_, rows) => {
  const values = new Array<string>(rows).fill(`(?, ?, ?, ${EVENT_FORMAT}, ?, ?)`).join(', ');
  return `INSERT INTO mast_events (session_id, seq, at, version, type, data) VALUES ${values}`;
});

/** Holds an append to the run that claimed the session, and to being stored once. */
export interface Fence {
  epoch: number;
  /** Rises with each append of the run, and stays the same when one is tried again. */
  append: number;
}

// Taking the numbers also locks the row, so appends to one session go one at a time.
const TAKE_NUMBERS = 'UPDATE mast_sessions SET last_seq = last_seq + ?';
const UNFENCED = `${TAKE_NUMBERS} WHERE id = ? RETURNING last_seq`;
const FENCED = `${TAKE_NUMBERS}, appends = ?
  WHERE epoch = ? AND appends < ? AND id = ? RETURNING last_seq`;

/** Numbers the events and stores them. False if the session is gone, or the fence stops them. */
export async function insertEvents(
  sql: Sql,
  sessionId: number,
  events: readonly JournalEvent[],
  fence?: Fence,
): Promise<boolean> {
  const take = fence ? FENCED : UNFENCED;
  const taking = fence
    ? [events.length, fence.append, fence.epoch, fence.append, sessionId]
    : [events.length, sessionId];
  const together = sql.dialect === 'postgres';
  const head = await (together
    ? takeAndInsert(sql, take, taking, sessionId, events)
    : sql.one<Head>(take, taking));
  if (!head) return false;

  let seq = head.last_seq - events.length;
  for (const event of events) event.seq = ++seq;
  for (let from = 0; !together && from < events.length; from += ROWS_PER_INSERT) {
    const rows = events.slice(from, from + ROWS_PER_INSERT);
    const parameters: SqlValue[] = [];
    for (const event of rows) {
      parameters.push(sessionId, event.seq, event.at, EVENT_CODES[event.type], textOf(event));
    }
    await sql.run(INSERTS[rows.length]!, parameters);
  }
  return true;
}

/** A result is the bulk of a journal, and its `response.output` has often been made text already. */
function textOf({ type, data }: JournalEvent): string {
  return jsonOf(data, type === 'tool.finished' ? 2 : 0);
}

type Head = Pick<SessionRow, 'last_seq'>;

/** Across a network, each statement is a round trip. JSON holds no raw newline, so one divides rows. */
function takeAndInsert(
  sql: Sql,
  take: string,
  taking: SqlValue[],
  sessionId: number,
  events: readonly JournalEvent[],
): Promise<Head | undefined> {
  const lines = (of: (event: JournalEvent) => string | number): string => events.map(of).join('\n');
  return sql.one<Head>(
    `WITH head AS (${take}), stored AS (
       INSERT INTO mast_events (session_id, seq, at, version, type, data)
       SELECT ?, last_seq - ? + n, at::bigint, ${EVENT_FORMAT}, type::integer, data
       FROM head, unnest(
         string_to_array(?, chr(10)), string_to_array(?, chr(10)), string_to_array(?, chr(10))
       ) WITH ORDINALITY AS given (at, type, data, n))
     SELECT last_seq FROM head`,
    [
      ...taking,
      sessionId,
      events.length,
      lines(({ at }) => at),
      lines(({ type }) => EVENT_CODES[type]),
      lines(textOf),
    ],
  );
}

export interface EventRange {
  after?: number;
  limit?: number;
}

export async function selectEvents(
  sql: Sql,
  sessionId: number,
  { after = 0, limit = 2 ** 31 - 1 }: EventRange = {},
): Promise<JournalEvent[]> {
  const rows = await sql.all<EventRow>(
    `SELECT seq, at, version, type, data FROM mast_events
     WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT ?`,
    [sessionId, after, limit],
  );
  return rows.map(toEvent);
}

export function toEvent({ seq, at, version, type: code, data }: EventRow): JournalEvent {
  const type = typeOfCode(code);
  if (version > EVENT_FORMAT || !type) {
    throw new ConfigProblem('store_too_new', 'The session was written by a newer release of mast.');
  }
  return { type, data: JSON.parse(data) as unknown, seq, at } as JournalEvent;
}
