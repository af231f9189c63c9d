import type { SessionRow } from '../journal/journal.store';

export const SESSION_STATES = [
  'aborted',
  'paused',
  'interrupted',
  'running',
  'failed',
  'idle',
] as const;

export type SessionState = (typeof SESSION_STATES)[number];

type Bookkeeping = 'epoch' | 'appends' | 'wake_seq' | 'stop_seq' | 'unlisted_seq';

/** What `statedColumns` selects. */
export type StatedRow = Omit<SessionRow, Bookkeeping> & { state: SessionState };

export function statedColumns(served: boolean): string {
  return `id, name, workload, user_id, last_seq, status, pending, aborted, paused, halted,
    interrupted, failure, created_at, updated_at, ${stateColumn(served)} AS state`;
}

/** With no daemon serving the store, a turn that it has down as running was cut off. */
export function stateColumn(served: boolean): string {
  return `CASE
    WHEN aborted IS NOT NULL THEN 'aborted'
    WHEN paused IS NOT NULL OR status = 'parked' THEN 'paused'
    WHEN status IN ('blocked', 'set_aside') OR interrupted IS NOT NULL THEN 'interrupted'
    WHEN pending > 0 AND halted IS NULL THEN '${served ? 'running' : 'interrupted'}'
    WHEN failure IS NOT NULL THEN 'failed'
    ELSE 'idle' END`;
}

const FLAGGED = 'coalesce(aborted, paused, failure) IS NOT NULL';
const withStatus = (...statuses: string[]): string[] =>
  statuses.map((status) => `pending > 0 AND status = '${status}'`);

/** Conditions, each served by an index, that between them cover every row in a state. */
export const CANDIDATES: Readonly<Record<SessionState, string[]>> = {
  aborted: [FLAGGED],
  paused: [...withStatus('parked'), `${FLAGGED} AND status <> 'parked'`],
  interrupted: withStatus('blocked', 'set_aside', 'ready', 'running'),
  running: withStatus('ready', 'running'),
  failed: [FLAGGED],
  idle: ['pending = 0'],
};
