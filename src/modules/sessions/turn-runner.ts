import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  Clock,
  Environment,
  Refusal,
  TraceHeaders,
  type Caller,
  type JsonObject,
  type JsonValue,
  type TraceContext,
} from '../../../libs/sdk';
import { AnswerChecker, QuestionStore, type OpenQuestion } from '../approvals';
import {
  Journal,
  type SessionKey,
  type Sql,
  type Stop,
  type Transaction,
  type WriteOptions,
} from '../journal';
import { Workloads, type LoadedWorkload } from '../roster';
import { AcknowledgeStore, type Acknowledged } from './acknowledge.store';
import { Admission } from './admission';
import { RequestStore } from './request.store';
import { SessionStore } from './session.store';
import { TurnFollower, type Receipt, type TurnResult } from './turn-follower';

export interface Submission {
  /** Defaults to the session's own, or for a new session to the first. */
  workload?: string;
  /** Created if it does not exist. Defaults to a fresh `run-…` id. */
  session?: string;
  /** What to do if another workload has a session of that id: `rename` uses `<id>@<workload>`. */
  ifTaken?: 'refuse' | 'rename';
  input: string;
  caller: Caller;
  /** Who a new session is listed under. */
  user: string;
  /** Continues the conversation of a session that must already exist. */
  followUp?: boolean;
  idempotencyKey?: string;
  context?: JsonObject;
  /** The caller confirms nothing before `settled` resolves, so the turn runs during the sync. */
  waits?: boolean;
}

export interface Response {
  session: string;
  /** May be left out when exactly one question is open. */
  question?: string;
  /** Sees the question before it is answered, and may throw a `Refusal`. */
  vet?: (question: OpenQuestion, session: SessionKey) => Promise<void>;
  response: JsonValue | undefined;
  caller: Caller;
  /** Also acknowledges the session's ambiguous effects, in the same commit. */
  ackEffects?: boolean;
  /** The caller confirms nothing before `settled` resolves, so the turn runs during the sync. */
  waits?: boolean;
}

const DURABLE = { durable: true };
const freshId = (): string => `run-${randomBytes(8).toString('hex')}`;
const REJECTED = 'The operator rejected what was proposed, and says:';

/** The only way to start or continue work. Each method resolves once its request is synced to disk. */
@Injectable()
export class TurnRunner {
  constructor(
    private readonly journal: Journal,
    private readonly sessions: SessionStore,
    private readonly requests: RequestStore,
    private readonly questions: QuestionStore,
    private readonly acknowledgements: AcknowledgeStore,
    private readonly answers: AnswerChecker,
    private readonly workloads: Workloads,
    private readonly admission: Admission,
    private readonly follower: TurnFollower,
    private readonly environment: Environment,
    private readonly clock: Clock,
    private readonly trace: TraceHeaders,
  ) {}

  async submit(submission: Submission): Promise<Receipt> {
    const { waits, idempotencyKey } = submission;
    // A key reaches beyond its session, to whichever one first used it.
    const session = idempotencyKey === undefined ? (submission.session ?? freshId()) : undefined;
    const named =
      session === submission.session || !session ? submission : { ...submission, session };
    const receipt = await this.submitWith(1, (submit) => submit(named), {
      durable: !waits,
      session,
    });
    return waits ? Object.assign(receipt, { unsynced: true }) : receipt;
  }

  /** For a caller whose own rows, such as a schedule's tick, must commit with up to `turns` turns. */
  submitWith<Result>(
    turns: number,
    work: (
      submit: (submission: Submission) => Promise<Receipt>,
      tx: Transaction,
    ) => Promise<Result>,
    options: WriteOptions = DURABLE,
  ): Promise<Result> {
    // Taken here, since the transaction runs in the writer's async context.
    const active = this.trace.current();
    return this.admission.admit(turns, () =>
      this.journal.transact((tx) => work((it) => this.receive(tx, it, active), tx), options),
    );
  }

  async answer({
    session: name,
    question: id,
    vet,
    response,
    caller,
    ackEffects,
    waits,
  }: Response): Promise<Receipt> {
    this.admission.open.throwIfCancelled();
    const trace = this.trace.current() ?? caller.trace;
    const { session, question } = await this.journal.read((sql) => this.findOpen(sql, name, id));
    if (vet) await vet(question, session);
    const { roster } = this.workloadOf(session);
    const data = await this.answers.check({ session, roster, question, response, caller });

    const event = this.journal.stamp({ type: 'question.answered', data: { ...data, trace } });
    const guidance = data.verdict?.guidance;
    const followUp =
      guidance === undefined
        ? undefined
        : this.journal.stamp({
            type: 'turn.received',
            data: { input: `${REJECTED} ${guidance}`, by: caller.identity, followUp: true, trace },
          });
    await this.journal.transact(
      async (tx) => {
        const acknowledgement = { session: name, by: caller.identity };
        if (ackEffects) await this.acknowledgements.acknowledge(tx, acknowledgement, true);
        await tx.append(session, followUp ? [event, followUp] : [event]);
      },
      { durable: !waits, session: name },
    );
    const turn = followUp?.seq ?? question.turn;
    return {
      session,
      turn,
      cursor: event.seq,
      behind: false,
      unsynced: waits,
    };
  }

  /** Continues a turn that was waiting for this. */
  async acknowledge(
    name: string,
    { identity: by }: Caller,
    reason = '',
  ): Promise<Receipt & Pick<Acknowledged, 'effects'>> {
    this.admission.open.throwIfCancelled();
    const acknowledgement = { session: name, by, reason: this.environment.scrub(reason) };
    const { session, seq, effects } = await this.journal.transact(
      (tx) => this.acknowledgements.acknowledge(tx, acknowledgement, true),
      DURABLE,
    );
    return { session, cursor: seq, effects };
  }

  /** Resolves when the request's turn has ended, or has to wait for an operator. */
  settled(receipt: Receipt, until?: Stop): Promise<TurnResult> {
    return this.follower.settled(receipt, until);
  }

  private async receive(
    tx: Transaction,
    submission: Submission,
    active?: TraceContext,
  ): Promise<Receipt> {
    const { caller, followUp, context, idempotencyKey: key } = submission;
    const input = this.environment.scrub(submission.input);
    const workload = await this.workloadFor(tx.sql, submission);
    // An id that may be renamed is the surface's own choice, and can differ when a request is repeated.
    const named = submission.ifTaken === 'rename' ? undefined : submission.session;
    const request = key === undefined ? undefined : { workload, key, input, session: named };
    const first = request && (await this.requests.take(tx.sql, request));
    if (first) return { ...first, cursor: first.turn, repeated: true };

    const session = await this.sessionFor(tx.sql, workload, submission);
    const data = { input, by: caller.identity, followUp, context, trace: active ?? caller.trace };
    const event = this.journal.stamp({ type: 'turn.received', data });
    await tx.append(session, [event]);
    if (request) await this.requests.bind(tx.sql, request, session, event.seq);
    return { session, turn: event.seq, cursor: event.seq, behind: event.seq > 1 };
  }

  private async workloadFor(
    sql: Sql,
    { workload, session, followUp }: Submission,
  ): Promise<string> {
    if (
      session !== undefined &&
      (followUp || (workload === undefined && this.workloads.all.length > 1))
    ) {
      const row = await (followUp
        ? this.sessions.get(sql, session)
        : this.sessions.find(sql, session));
      if (row && workload === undefined) return this.workloadOf(row).roster.workload.name;
    }
    const loaded = workload === undefined ? this.workloads.first : this.workloads.get(workload);
    if (loaded) return loaded.roster.workload.name;
    throw new Refusal(
      'not_found',
      'workload_not_found',
      `no workload named ${JSON.stringify(workload)}`,
    );
  }

  private async sessionFor(
    sql: Sql,
    workload: string,
    submission: Submission,
  ): Promise<SessionKey> {
    const { session: id = freshId(), user, ifTaken } = submission;
    for (const name of ifTaken === 'rename' ? [id, `${id}@${workload}`] : [id]) {
      const at = this.clock.now();
      const session = await this.sessions.findOrCreate(sql, { name, workload, user, at });
      if (session.workload === workload) return session;
    }
    throw new Refusal('conflict', 'wrong_workload', `session ${id} belongs to another workload`);
  }

  private async findOpen(
    sql: Sql,
    name: string,
    id: string | undefined,
  ): Promise<{ session: SessionKey; question: OpenQuestion }> {
    const session = await this.sessions.unheld(sql, name);
    const open = await this.questions.open(sql, session);
    const [question, another] = open.filter((each) => id === undefined || each.id === id);
    if (question && !another) return { session, question };

    if (id !== undefined) throw await this.questions.whyNotOpen(sql, session, id);
    if (!question)
      throw new Refusal('conflict', 'no_open_question', `session ${name} has no open question`);
    const ids = open.map((each) => each.id).join(', ');
    throw new Refusal(
      'invalid',
      'several_questions',
      `session ${name} has several open questions; name one of: ${ids}`,
    );
  }

  private workloadOf({ name, workload }: SessionKey): LoadedWorkload {
    const loaded = this.workloads.get(workload);
    if (loaded) return loaded;
    const problem = `session ${name} belongs to the workload "${workload}", which this daemon has not loaded`;
    throw new Refusal('conflict', 'workload_not_loaded', problem);
  }
}
