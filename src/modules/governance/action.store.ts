import { EntitySchema } from 'typeorm/entity-schema/EntitySchema.js';
import { keyOf, type JournalEvent, type JsonObject, type Verdict } from '../../../libs/sdk';
import type { QuestionStore } from '../approvals/question.store';
import {
  column,
  type Journal,
  type Projection,
  type SessionKey,
  type Sql,
  type Transaction,
} from '../journal/journal.store';

/** It names its session in full, since it outlives it. A row with a `call_id` is a decision. */
export interface ActionRow {
  id: number;
  at: number;
  action: string;
  actor: string;
  workload: string | null;
  session: string | null;
  session_id: number | null;
  question_id: string | null;
  call_id: string | null;
  /** Why an approved call did not run after all. */
  refusal: string | null;
  detail: string;
}

const ActionEntity = new EntitySchema<ActionRow>({
  name: 'mast_actions',
  columns: {
    id: column.serial,
    at: column.time,
    action: column.text,
    actor: column.text,
    workload: column.optionalText,
    session: column.optionalText,
    session_id: { type: 'integer', nullable: true },
    question_id: column.optionalText,
    call_id: column.optionalText,
    refusal: column.optionalText,
    detail: column.text,
  },
});

export interface Action {
  action: string;
  by: string;
  at: number;
  session?: SessionKey;
  workload?: string;
  question?: string;
  call?: string;
  detail?: object;
}

/** The `detail` of a decision. */
export interface DecidedCall {
  specialist: string;
  turn?: number;
  tool: string;
  args: JsonObject;
  scope?: Verdict['scope'];
  edited_args?: JsonObject;
  note?: string;
  /** For a granted call, the key of the call whose approval made the grant. */
  change_set?: string;
}

export const EXPIRY = 'expire';
/** No operator acts here, but the call runs on what one decided. */
export const GRANT_USE = 'use_grant';
export const AUTHORISES = `action IN ('approve', 'edit', '${GRANT_USE}')`;

/** What operators did, written in the transaction that does it. */
export class ActionStore {
  constructor(
    journal: Journal,
    private readonly questions: QuestionStore,
  ) {
    journal.register([ActionEntity], this.decisions());
    journal.register([], this.controls());
  }

  record(sql: Sql, action: Action): Promise<number> {
    const { session, workload = session?.workload } = action;
    return sql.run(
      `INSERT INTO mast_actions
         (at, action, actor, workload, session, session_id, question_id, call_id, detail)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      [
        action.at,
        action.action,
        action.by,
        workload ?? null,
        session?.name ?? null,
        session?.id ?? null,
        action.question ?? null,
        action.call ?? null,
        JSON.stringify(action.detail ?? {}),
      ],
    );
  }

  private controls(): Projection {
    const as =
      (action: string) =>
      (event: { at: number; data: { by: string } }, session: SessionKey, { sql }: Transaction) => {
        const { by, ...detail } = event.data;
        return this.record(sql, { action, by, at: event.at, session, detail });
      };
    return {
      'effects.acknowledged': as('ack_effects'),
      'guardrails.reset': as('reset_guardrails'),
      'session.aborted': as('abort'),
      'session.paused': as('pause'),
      'session.unpaused': as('unpause'),
      'session.continued': as('continue'),
      'token.extended': as('extend_token'),
      'turn.cancelled': as('interrupt'),
      // The words stay with the session, and go when it is pruned.
      'turn.received': ({ at, data: { by, followUp } }, session, tx) =>
        followUp ? as('follow_up')({ at, data: { by } }, session, tx) : undefined,
    };
  }

  private decisions(): Projection {
    return {
      'question.answered': ({ at, data }, session, { sql }) => {
        const { question, by, verdict, response, grants } = data;
        const action = { action: verdict?.verdict ?? 'answer', by, at, session };
        const { scope, args: edited_args, note } = verdict ?? {};
        const granted = grants?.map(({ signature }) => signature);
        return this.rule(sql, action, question, { scope, edited_args, note, response, granted });
      },
      'question.closed': ({ at, data }, session, { sql }) =>
        data.reason === 'expired'
          ? this.rule(sql, { action: EXPIRY, by: 'mast:timeout', at, session }, data.question)
          : undefined,
      'effect.started': (event, session, { sql }) =>
        event.data.authority.by === 'grant'
          ? this.useGrant(sql, session, event, event.data.authority.grant)
          : undefined,

      'question.raised': ({ data: { question } }, session, { sql }) =>
        question.kind === 'call' && question.stale !== undefined
          ? overrule(sql, session, 'approval_stale', question.subject)
          : undefined,
      'tool.finished': ({ data: { kind, call, response } }, session, { sql }) =>
        kind === 'refused' || kind === 'dry_run'
          ? overrule(sql, session, typeof response.error === 'string' ? response.error : kind, call)
          : undefined,
      'turn.ended': ({ data }, session, { sql }) =>
        data.error && overrule(sql, session, data.error.code),
      'session.aborted': (_event, session, { sql }) => overrule(sql, session, 'session_aborted'),
    };
  }

  private async rule(
    sql: Sql,
    action: Action & { session: SessionKey },
    id: string,
    answer: object = {},
  ): Promise<number> {
    const question = await this.questions.find(sql, action.session, id);
    const call = question?.kind === 'call' ? question : undefined;
    const { author: specialist, turn } = question ?? {};
    const detail = { specialist, turn, tool: call?.tool, args: call?.args, ...answer };
    return this.record(sql, { question: id, call: call?.subject, detail, ...action });
  }

  private async useGrant(
    sql: Sql,
    session: SessionKey,
    { at, data: { call, specialist, tool, args } }: JournalEvent<'effect.started'>,
    grant: string,
  ): Promise<void> {
    const approval = await sql.one<ActionRow>(
      `SELECT a.actor, a.detail FROM mast_grants g
       JOIN mast_actions a ON a.session = ? AND a.question_id = g.question_id
       WHERE g.session_id = ? AND g.id = ?`,
      [session.name, session.id, grant],
    );
    if (!approval) return;
    const approved = JSON.parse(approval.detail) as DecidedCall;
    const detail: DecidedCall = {
      specialist,
      turn: approved.turn,
      tool,
      args,
      scope: 'change_set',
      note: approved.note,
      change_set: keyOf(approved.tool, approved.args),
    };
    await this.record(sql, { action: GRANT_USE, by: approval.actor, at, session, call, detail });
  }
}

/** Marks the approvals of one call, or of every call, that was not sent and now will not be. */
function overrule(sql: Sql, session: SessionKey, code: string, call?: string): Promise<number> {
  return sql.run(
    `UPDATE mast_actions SET refusal = ?
     WHERE session = ? AND session_id = ? AND call_id ${call ? '= ?' : 'IS NOT NULL'}
       AND refusal IS NULL AND ${AUTHORISES} AND NOT EXISTS (
         SELECT 1 FROM mast_effects e WHERE e.session_id = mast_actions.session_id
           AND e.call_id = mast_actions.call_id AND e.state <> 'not_sent')`,
    [code, session.name, session.id, ...(call ? [call] : [])],
  );
}
