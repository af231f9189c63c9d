import {
  fold,
  keyOf,
  questionsView,
  Refusal,
  spendView,
  type Failure,
  type JournalEvent,
  type JsonValue,
  type SessionUsage,
} from '../../../libs/sdk';
import type { InboxFilter, OpenQuestion, QuestionStore } from '../approvals/question.store';
import type { AmbiguousEffect, EffectStore } from '../effects/effect.store';
import {
  codesOf,
  selectEvents,
  UnknownSessionError,
  type Journal,
  type SessionKey,
  type Sql,
  type SqlValue,
} from '../journal/journal.store';
import {
  CANDIDATES,
  stateColumn,
  statedColumns,
  type SessionState,
  type StatedRow,
} from './session-state';
import { checkSessionId, keyOfSession } from './session.store';

export { SESSION_STATES, type SessionState } from './session-state';

export interface SessionSummary {
  session: string;
  workload: string;
  user: string;
  state: SessionState;
  createdAt: number;
  updatedAt: number;
  /** Turns received and not yet ended. */
  pendingTurns: number;
  /** Each of these is the reason, while it applies. */
  aborted?: string;
  paused?: string;
  halted?: string;
  interrupted?: string;
  failure?: string;
  questions: OpenQuestion[];
  ambiguousEffects: AmbiguousEffect[];
}

export interface AppliedEdit {
  proposed: string;
  executed: string;
  approver: string;
  note?: string;
}

export interface SessionDetail extends SessionSummary {
  events: number;
  /** Of the last turn that ended. */
  output?: JsonValue;
  error?: Failure;
  usage: SessionUsage;
  usageBySpecialist: Record<string, SessionUsage>;
  usageByModel: Record<string, SessionUsage>;
  edits: AppliedEdit[];
  /** Approved calls that were refused after all, for instance by a rule added since. */
  notRun: { call: string; reason: string }[];
}

export interface SessionFilter {
  state?: SessionState;
  workload?: string;
  user?: string;
  /** On the time of the last change. `since` is inclusive and `until` is not. */
  since?: number;
  until?: number;
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface SessionPage {
  sessions: SessionSummary[];
  next?: string;
}

const DEFAULT_PAGE = 100;
const FEW_ENOUGH_TO_SORT = 2000;

/** Answers questions about sessions, for the daemon and for the CLI alike. */
export class SessionReader {
  constructor(
    private readonly journal: Journal,
    private readonly questions: QuestionStore,
    private readonly effects: EffectStore,
  ) {}

  /** Newest first. */
  async list(filter: SessionFilter = {}): Promise<SessionPage> {
    const { state, limit = DEFAULT_PAGE } = filter;
    const [served, after] = [await this.journal.database.isServed(), readCursor(filter.cursor)];
    const conditions: [string, ...(SqlValue | undefined)[]][] = [
      [await this.matching('workload', filter.workload), filter.workload],
      [await this.matching('user_id', filter.user), filter.user],
      ['updated_at >= ?', filter.since],
      ['updated_at < ?', filter.until],
      ['(updated_at, id) < (?, ?)', after?.[0], after?.[1]],
      [`${stateColumn(served)} = ?`, state],
    ];
    const given = conditions.filter(([, value]) => value !== undefined);
    const where = given.map(([condition]) => ` AND ${condition}`).join('');
    const values = given.flatMap(([, ...each]) => each as SqlValue[]);

    return this.journal.read(async (sql) => {
      const rows: StatedRow[] = [];
      for (const candidates of state ? CANDIDATES[state] : ['1 = 1']) {
        const text = `SELECT ${statedColumns(served)} FROM mast_sessions
          WHERE ${candidates}${where} ORDER BY updated_at DESC, id DESC LIMIT ?`;
        for (const row of await sql.all<StatedRow>(text, [...values, limit + 1])) rows.push(row);
      }
      rows.sort((a, b) => b.updated_at - a.updated_at || b.id - a.id);
      const sessions: SessionSummary[] = [];
      for (const row of rows.slice(0, limit)) sessions.push(await this.summarise(sql, row, served));
      const last = rows.length > limit ? rows[limit - 1] : undefined;
      return { sessions, next: last && `${last.updated_at}-${last.id}` };
    });
  }

  /** Finds the key that the journal's methods take. */
  async key(name: string): Promise<SessionKey> {
    return keyOfSession(await this.journal.read((sql) => this.row(sql, name, true)));
  }

  async summary(name: string): Promise<SessionSummary> {
    return (await this.snapshot(name)).summary;
  }

  async snapshot(name: string): Promise<{ row: StatedRow; summary: SessionSummary }> {
    const served = await this.journal.database.isServed();
    return this.journal.read(async (sql) => {
      const row = await this.row(sql, name, served);
      return { row, summary: await this.summarise(sql, row, served) };
    });
  }

  async detail(name: string): Promise<SessionDetail> {
    const { row, summary } = await this.snapshot(name);
    const events = await this.journal.read((sql) =>
      selectEvents(sql, row.id, { limit: row.last_seq }),
    );
    const ended = events.findLast((event) => event.type === 'turn.ended')?.data;
    const spend = fold(spendView, events);
    return {
      ...summary,
      updatedAt: events.at(-1)?.at ?? summary.updatedAt,
      events: events.length,
      output: ended?.output,
      error: ended?.error,
      usage: spend.total,
      usageBySpecialist: Object.fromEntries(spend.bySpecialist),
      usageByModel: Object.fromEntries(spend.byModel),
      ...verdictOutcomes(events),
    };
  }

  /** What the session has spent. A run that came to rest has already added it up. */
  usage({ id }: SessionKey): Promise<SessionUsage> {
    return this.journal.read(async (sql) => {
      const last = await sql.one<{ data: string }>(
        `SELECT data FROM mast_events WHERE session_id = ?
         AND type IN (${codesOf('turn.started', 'turn.parked', 'turn.ended')})
         ORDER BY seq DESC LIMIT 1`,
        [id],
      );
      const { usage } = JSON.parse(last?.data ?? '{}') as { usage?: SessionUsage };
      return usage ?? fold(spendView, await selectEvents(sql, id)).total;
    });
  }

  /** Open questions across sessions, oldest first. */
  inbox(filter: InboxFilter = {}): Promise<OpenQuestion[]> {
    return this.journal.read((sql) => this.questions.inbox(sql, filter));
  }

  /** A few matches are found by index and sorted. Many are soon met by reading from the newest. */
  private async matching(column: 'workload' | 'user_id', value?: string): Promise<string> {
    const [indexed, scanned] = [`${column} || '' = ?`, `${column} = ?`];
    if (value === undefined) return scanned;
    const beyondFew = await this.journal.read((sql) =>
      sql.one(`SELECT 1 FROM mast_sessions WHERE ${indexed} LIMIT 1 OFFSET ?`, [
        value,
        FEW_ENOUGH_TO_SORT,
      ]),
    );
    return beyondFew ? scanned : indexed;
  }

  private async row(sql: Sql, name: string, served: boolean): Promise<StatedRow> {
    checkSessionId(name);
    const row = await sql.one<StatedRow>(served ? BY_NAME.served : BY_NAME.unserved, [name]);
    if (!row) throw new UnknownSessionError(name);
    return row;
  }

  private async summarise(sql: Sql, row: StatedRow, served: boolean): Promise<SessionSummary> {
    const cutOff = !served && row.state === 'interrupted' && row.status !== 'blocked';
    const [questions, ambiguousEffects] = await Promise.all([
      row.pending > 0 ? this.questions.open(sql, row) : [],
      this.effects.ambiguous(sql, row, served && row.status === 'running'),
    ]);
    return {
      session: row.name,
      workload: row.workload,
      user: row.user_id,
      state: row.state,
      createdAt: row.created_at,
      updatedAt: row.updated_at,
      pendingTurns: row.pending,
      aborted: row.aborted ?? undefined,
      paused: row.paused ?? undefined,
      halted: row.halted ?? undefined,
      interrupted: row.interrupted ?? (cutOff ? 'the daemon is not running' : undefined),
      failure: row.failure ?? undefined,
      questions,
      ambiguousEffects,
    };
  }
}

const byName = (served: boolean): string =>
  `SELECT ${statedColumns(served)} FROM mast_sessions WHERE name = ?`;
const BY_NAME = { served: byName(true), unserved: byName(false) };

export function readCursor(cursor: string | undefined): [number, number] | undefined {
  if (cursor === undefined) return undefined;
  const [, time, id] = /^(\d{1,15})-(\d{1,9})$/.exec(cursor) ?? [];
  if (time && id) return [Number(time), Number(id)];
  throw new Refusal('invalid', 'invalid_cursor', 'the cursor is not one that a listing gave');
}

function verdictOutcomes(events: JournalEvent[]): Pick<SessionDetail, 'edits' | 'notRun'> {
  const { bySubject, byId } = fold(questionsView, events);
  const edits: AppliedEdit[] = [];
  const notRun: SessionDetail['notRun'] = [];
  for (const { type, data } of events) {
    if (type === 'effect.started' && data.authority.by === 'verdict') {
      const { question, answer } = byId.get(data.authority.question) ?? {};
      if (question?.kind !== 'call' || !answer?.verdict?.args) continue;
      const [proposed, executed] = [keyOf(data.tool, question.args), keyOf(data.tool, data.args)];
      edits.push({ proposed, executed, approver: answer.by, note: answer.verdict.note });
    } else if (type === 'tool.finished' && (data.kind === 'refused' || data.kind === 'dry_run')) {
      const { question, answer } = bySubject.get(data.call) ?? {};
      if (question?.kind !== 'call' || (answer?.verdict?.verdict ?? 'reject') === 'reject')
        continue;
      notRun.push({
        call: keyOf(data.tool, question.args),
        reason: data.response.detail as string,
      });
    }
  }
  return { edits, notRun };
}
