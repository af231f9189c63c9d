import { EVENT_CODES } from '../event-codes';
import { SqlMigration } from './sql-migration';

const CASES = Object.entries(EVENT_CODES).map(([type, code]) => `WHEN '${type}' THEN ${code}`);

export class NumberEventTypes1799366400000 extends SqlMigration {
  protected readonly statements = [
    `ALTER TABLE mast_events RENAME TO mast_named_events`,
    `CREATE TABLE mast_events (
      session_id integer NOT NULL,
      seq integer NOT NULL,
      at bigint NOT NULL,
      version integer NOT NULL,
      type integer NOT NULL,
      data text NOT NULL,
      PRIMARY KEY (session_id, seq)
    )`,
    `INSERT INTO mast_events (session_id, seq, at, version, type, data)
      SELECT session_id, seq, at, version, CASE type ${CASES.join(' ')} END, data
      FROM mast_named_events`,
    `DROP TABLE mast_named_events`,
  ];
}
