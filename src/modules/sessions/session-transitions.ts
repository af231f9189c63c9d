import { printable, Refusal, type JournalEvent, type Limits } from '../../../libs/sdk';
import {
  selectEvents,
  type Projection,
  type SessionKey,
  type SessionRow,
  type Sql,
  type SqlValue,
  type Transaction,
} from '../journal/journal.store';
import { checkBacklog, checkSize } from './session-limits';
import { stopAskedBy, WriteWithheld } from './turn-stops';

export const NOT_HELD = 'aborted IS NULL AND paused IS NULL AND halted IS NULL';
const REASON_LENGTH = 1000;

function readyFrom(...statuses: SessionRow['status'][]): string {
  const cases = statuses.map((status) => `WHEN '${status}' THEN 'ready'`);
  return `status = CASE status ${cases.join(' ')} ELSE status END`;
}

const IF_PARKED = readyFrom('parked');
const IF_WAITING = readyFrom('parked', 'blocked', 'set_aside');
const UNLESS_PARKED = readyFrom('idle', 'blocked', 'set_aside');

type Holds = Pick<SessionRow, 'aborted' | 'paused' | 'halted'>;

/** Why the session takes no turn, if it does not. */
export function holdOn(name: string, { aborted, paused, halted }: Holds): Refusal | undefined {
  const refusal = (code: string, state: string): Refusal =>
    new Refusal('conflict', code, `${code}: session ${name} is ${state}`);
  if (aborted !== null) return refusal('session_aborted', `aborted (${aborted})`);
  if (paused !== null) return refusal('session_paused', `paused (${paused})`);
  if (halted !== null) return refusal('watchdog_halt', `halted until it is reset (${halted})`);
  return undefined;
}

interface Change {
  set: string;
  values?: SqlValue[];
  where?: string;
  /** A hold is lifted. A run that died under it is still down as running, and needs delivering. */
  lifts?: boolean;
  /** Thrown when `where` does not hold. Without it, the event changes nothing. */
  otherwise?: (row: Holds) => Refusal | undefined;
}

/** How each event moves a session's row. `onReady` hears, after the commit, that it has work to run. */
export function sessionTransitions(
  onReady: (session: SessionKey, event: JournalEvent) => void,
  limits: Limits,
): Projection {
  async function move(
    event: JournalEvent,
    session: SessionKey,
    tx: Transaction,
    { set, values = [], where = 'aborted IS NULL', lifts, otherwise }: Change,
  ): Promise<Pick<SessionRow, 'pending'> | undefined> {
    const moved = await tx.sql.one<Holds & Pick<SessionRow, 'status' | 'pending'>>(
      `UPDATE mast_sessions SET ${set}, updated_at = ? WHERE ${where} AND id = ?
       RETURNING status, pending, aborted, paused, halted`,
      [...values, event.at, session.id],
    );
    const runnable = moved?.status === 'ready' || (lifts && moved?.status === 'running');
    if (runnable && (moved.aborted ?? moved.paused ?? moved.halted) === null) {
      tx.afterCommit(() => onReady(session, event));
    }
    const refusal = !moved && otherwise?.(await holdsOf(tx.sql, session));
    if (refusal) throw refusal;
    return moved;
  }

  const unlessHeld = ({ name }: SessionKey): Pick<Change, 'where' | 'otherwise'> => ({
    where: NOT_HELD,
    otherwise: (row) => holdOn(name, row),
  });
  const unlessAborted = ({ name }: SessionKey): Pick<Change, 'otherwise'> => ({
    otherwise: (row) => holdOn(name, row),
  });
  // A running turn may be about to park without having seen this event; `wake_seq` tells it.
  const wake = ({ seq }: JournalEvent, status: string): Change => ({
    set: `wake_seq = ?, ${status}`,
    values: [seq],
  });
  const lift = (hold: keyof Holds): Change => ({ set: `${hold} = NULL`, lifts: true });

  return {
    'turn.received': async (event, session, tx) => {
      const moved = await move(event, session, tx, {
        set: `pending = pending + 1, ${UNLESS_PARKED}`,
        ...unlessHeld(session),
      });
      if (!moved || event.seq === 1) return;
      await checkSize(tx.sql, session, limits);
      if (moved.pending > 1) await checkBacklog(tx.sql, session, moved.pending - 1, limits);
    },
    'turn.parked': (event, session, tx) =>
      move(event, session, tx, {
        set:
          event.data.on === 'question'
            ? `interrupted = NULL, status = CASE WHEN wake_seq > ? THEN 'ready' ELSE 'parked' END`
            : `interrupted = NULL,
               status = CASE WHEN wake_seq > ? OR pending > 1 THEN 'ready' ELSE 'blocked' END`,
        values: [event.data.seen],
      }),
    'turn.suspended': (event, session, tx) => move(event, session, tx, { set: `status = 'ready'` }),
    'turn.ended': (event, session, tx) => {
      const { outcome, error } = event.data;
      return move(event, session, tx, {
        set: `pending = pending - 1, interrupted = NULL, failure = ?,
          status = CASE WHEN pending > 1 THEN 'ready' ELSE 'idle' END`,
        values: [outcome === 'failed' ? reasonOf(error?.message ?? 'failed') : null],
      });
    },
    'turn.cancelled': (event, session, tx) =>
      move(event, session, tx, {
        set: 'wake_seq = ?, stop_seq = ?',
        values: [event.seq, event.seq],
        where: `status = 'running'`,
        otherwise: () =>
          new Refusal('conflict', 'nothing_running', `session ${session.name} is running no turn`),
      }),

    'question.answered': (event, session, tx) =>
      move(event, session, tx, Object.assign(wake(event, IF_WAITING), unlessHeld(session))),
    'question.closed': (event, session, tx) =>
      event.data.reason === 'superseded'
        ? undefined
        : move(event, session, tx, wake(event, IF_PARKED)),
    'effects.acknowledged': (event, session, tx) =>
      event.data.calls.length > 0 ? move(event, session, tx, wake(event, IF_WAITING)) : undefined,
    'effect.started': (_event, session, { sql }) => checkMayWrite(sql, session),

    'session.aborted': (event, session, tx) =>
      move(event, session, tx, {
        set: `aborted = ?, paused = NULL, interrupted = NULL, status = 'idle', pending = 0`,
        values: [reasonOf(event.data.reason)],
        ...unlessAborted(session),
      }),
    'session.paused': (event, session, tx) =>
      move(event, session, tx, {
        set: event.data.hard ? 'paused = ?, stop_seq = ?' : 'paused = ?',
        values: [event.data.reason, ...(event.data.hard ? [event.seq] : [])],
        ...unlessAborted(session),
      }),
    'session.unpaused': (event, session, tx) => move(event, session, tx, lift('paused')),
    'session.interrupted': (event, session, tx) =>
      move(event, session, tx, {
        // A newer message must not be stranded behind a turn that is set aside.
        set: event.data.setAside
          ? `interrupted = ?, status = CASE WHEN pending > 1 THEN 'ready' ELSE 'set_aside' END`
          : 'interrupted = ?',
        values: [reasonOf(event.data.reason)],
        where: `status = 'running'`,
      }),
    'session.continued': (event, session, tx) =>
      move(event, session, tx, {
        set: `status = 'ready'`,
        where: `status = 'set_aside' AND ${NOT_HELD}`,
        otherwise: (row) =>
          holdOn(session.name, row) ??
          new Refusal('conflict', 'not_set_aside', `session ${session.name} has no turn set aside`),
      }),
    'watchdog.halted': (event, session, tx) =>
      move(event, session, tx, { set: 'halted = ?', values: [reasonOf(event.data.reason)] }),
    'guardrails.reset': (event, session, tx) =>
      event.data.cleared.includes('watchdog')
        ? move(event, session, tx, lift('halted'))
        : undefined,
  };
}

/** The run may not yet have heard of a stop that another replica has already confirmed. */
async function checkMayWrite(sql: Sql, { id, name }: SessionKey): Promise<void> {
  const text = 'SELECT aborted, halted, stop_seq FROM mast_sessions WHERE id = ?';
  const { aborted, halted, stop_seq } = (await sql.one<SessionRow>(text, [id]))!;
  // An ordinary pause stops later turns, not the one that is running.
  const hold = holdOn(name, { aborted, halted, paused: null });
  if (hold) throw hold;
  if (stop_seq === 0) return;
  const [event] = await selectEvents(sql, id, { after: stop_seq - 1, limit: 1 });
  const stop = event && stopAskedBy(event);
  if (stop) throw new WriteWithheld(stop);
}

async function holdsOf(sql: Sql, { id }: SessionKey): Promise<Holds> {
  return (await sql.one<Holds>('SELECT aborted, paused, halted FROM mast_sessions WHERE id = ?', [
    id,
  ]))!;
}

function reasonOf(text: string): string {
  return printable(text.slice(0, REASON_LENGTH));
}
