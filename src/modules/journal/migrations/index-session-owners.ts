import { SqlMigration } from './sql-migration';

/** On expressions, so that only a listing that has found few matches uses them. */
export class IndexSessionOwners1799366400001 extends SqlMigration {
  protected readonly statements = [
    `CREATE INDEX mast_sessions_workload ON mast_sessions ((workload || ''))`,
    `CREATE INDEX mast_sessions_user ON mast_sessions ((user_id || ''))`,
  ];
}
