import { EntitySchema } from 'typeorm/entity-schema/EntitySchema.js';
import { column } from './database';

/** How the modules refer to a session. Users know it by `name` alone. */
export interface SessionKey {
  id: number;
  name: string;
  workload: string;
}

/**
 * `ready` has a turn to start or continue. `parked` waits for an answer, `blocked` for an ambiguous
 * effect to be acknowledged, and `set_aside` for an operator to continue or abort it.
 */
export type SessionStatus = 'idle' | 'ready' | 'running' | 'parked' | 'blocked' | 'set_aside';

/** One row, so that an append locks, fences and numbers with one statement. */
export interface SessionRow extends SessionKey {
  user_id: string;
  last_seq: number;
  /** Rises each time a turn is claimed. A run that holds an older one can append nothing. */
  epoch: number;
  /** The number of the run's last append, so that one sent again after a lost connection is known. */
  appends: number;
  status: SessionStatus;
  /** Turns received and not yet ended. */
  pending: number;
  /** The last event that gave a parked turn a reason to go on. */
  wake_seq: number;
  /** The event that told the present run to stop, or 0. */
  stop_seq: number;
  /** Each of these holds its reason while it applies. */
  aborted: string | null;
  paused: string | null;
  halted: string | null;
  interrupted: string | null;
  failure: string | null;
  /** The `last_seq` at which an attach client took it off its list. A later event brings it back. */
  unlisted_seq: number | null;
  created_at: number;
  updated_at: number;
}

export const SessionEntity = new EntitySchema<SessionRow>({
  name: 'mast_sessions',
  columns: {
    id: column.serial,
    name: column.text,
    workload: column.text,
    user_id: column.text,
    last_seq: column.integer,
    epoch: column.integer,
    appends: column.integer,
    status: column.text,
    pending: column.integer,
    wake_seq: column.integer,
    stop_seq: column.integer,
    aborted: column.optionalText,
    paused: column.optionalText,
    halted: column.optionalText,
    interrupted: column.optionalText,
    failure: column.optionalText,
    unlisted_seq: { ...column.integer, nullable: true },
    created_at: column.time,
    updated_at: column.time,
  },
});

export interface EventRow {
  session_id: number;
  seq: number;
  at: number;
  version: number;
  /** One of `EVENT_CODES`. */
  type: number;
  data: string;
}

export const EventEntity = new EntitySchema<EventRow>({
  name: 'mast_events',
  columns: {
    session_id: column.integerKey,
    seq: column.integerKey,
    at: column.time,
    version: column.integer,
    type: column.integer,
    data: column.text,
  },
});
