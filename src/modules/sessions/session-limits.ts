import { Refusal, type Limits } from '../../../libs/sdk';
import { codesOf, type SessionKey, type Sql } from '../journal/journal.store';

/** The size of the history of a row of `mast_sessions`. */
export const HISTORY_BYTES =
  '(SELECT sum(octet_length(data)) FROM mast_events WHERE session_id = mast_sessions.id)';

/** Each run reads the whole history. One that outgrew the heap would kill the host at every start. */
export async function checkSize(
  sql: Sql,
  { id, name }: SessionKey,
  { sessionBytes }: Limits,
): Promise<void> {
  const text = `SELECT ${HISTORY_BYTES} AS bytes FROM mast_sessions WHERE id = ?`;
  const { bytes } = (await sql.one<{ bytes: number }>(text, [id]))!;
  if (bytes <= sessionBytes) return;
  const problem = `session ${name} would be over its limit of ${sessionBytes} bytes; start a new session`;
  throw new Refusal('conflict', 'session_full', problem);
}

/** Each run reads the messages that wait behind its turn, so they must not pile up without end. */
export async function checkBacklog(
  sql: Sql,
  { id, name }: SessionKey,
  waiting: number,
  { sessionBacklog, sessionBacklogBytes }: Limits,
): Promise<void> {
  const full = (limit: string): Refusal =>
    new Refusal(
      'overloaded',
      'backlog_full',
      `at most ${limit} may wait in session ${name}; try again once its turn has ended`,
    );
  if (waiting > sessionBacklog) throw full(`${sessionBacklog} messages`);
  const size = await sql.one<{ bytes: number }>(
    `SELECT sum(bytes) AS bytes FROM (
       SELECT octet_length(data) AS bytes FROM mast_events
       WHERE session_id = ? AND type = ${codesOf('turn.received')}
       ORDER BY seq DESC LIMIT ?) AS waiting`,
    [id, waiting],
  );
  if (size!.bytes > sessionBacklogBytes) throw full(`${sessionBacklogBytes} bytes of messages`);
}
