import { EntitySchema } from 'typeorm/entity-schema/EntitySchema.js';
import { formatTime, printable, Refusal, type Freeze } from '../../../libs/sdk';
import { column, type Journal, type Sql } from '../journal/journal.store';

interface FreezeRow {
  workload: string;
  reason: string;
  actor: string;
  at: number;
}

const FreezeEntity = new EntitySchema<FreezeRow>({
  name: 'mast_freezes',
  columns: { workload: column.textKey, reason: column.text, actor: column.text, at: column.time },
});

/** No workload has an empty name. */
const EVERY_WORKLOAD = '';

export class FrozenError extends Refusal {
  constructor({ by, at, reason }: Freeze) {
    super('conflict', 'frozen', `Changes were frozen by ${by} at ${formatTime(at)}: ${reason}.`);
  }
}

export class FreezeStore {
  constructor(journal: Journal) {
    journal.register([FreezeEntity], {
      'effect.started': async (_event, { workload }, { sql }) => {
        const freeze = await this.on(sql, workload);
        if (freeze) throw new FrozenError(freeze);
      },
    });
  }

  async on(sql: Sql, workload: string): Promise<Freeze | undefined> {
    const row = await sql.one<FreezeRow>('SELECT * FROM mast_freezes WHERE workload IN (?, ?)', [
      workload,
      EVERY_WORKLOAD,
    ]);
    return row && toFreeze(row);
  }

  async all(sql: Sql): Promise<Freeze[]> {
    return (await sql.all<FreezeRow>('SELECT * FROM mast_freezes ORDER BY workload')).map(toFreeze);
  }

  async set(sql: Sql, { workload = EVERY_WORKLOAD, reason, by, at }: Freeze): Promise<void> {
    const row = { workload, reason: printable(reason), actor: by, at };
    await (await sql.repositories()).upsert(FreezeEntity, row, ['workload']);
  }

  /** Lifts the freeze on one workload, or the one on all of them. Says whether there was one. */
  async lift(sql: Sql, workload = EVERY_WORKLOAD): Promise<boolean> {
    const repositories = await sql.repositories();
    return Boolean((await repositories.delete(FreezeEntity, { workload })).affected);
  }
}

function toFreeze({ workload, reason, actor, at }: FreezeRow): Freeze {
  return { workload: workload === EVERY_WORKLOAD ? undefined : workload, reason, by: actor, at };
}
