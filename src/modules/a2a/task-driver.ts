import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import {
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import { Clock, Refusal } from '../../../libs/sdk';
import { RateLimited, RateLimits } from '../auth';
import { isApproval, OutsideAccess } from '../exposure';
import { Pauses } from '../pauses';
import { SessionReader, TurnRunner, type Receipt } from '../sessions';
import type { A2aCall } from './a2a-call';
import { readMessage, type Incoming } from './read-message';
import { Skills, type Skill } from './skills';
import { TaskMetrics } from './task-metrics';
import { checkedHistory, TaskReader, type FoundTask } from './task-reader';
import { acceptedTask, FROM_CALLER, isTerminal, nameOf, type TaskName } from './task-wire';
import { TaskStore } from './task.store';

/** With no receipt, nothing was stored, and the task's own state says why. */
interface Accepted {
  name: TaskName;
  receipt?: Receipt;
}

const mint = (prefix: string): string => `${prefix}-${randomBytes(16).toString('hex')}`;

/** Turns A2A requests into turns, answers and aborts. */
@Injectable()
export class TaskDriver {
  constructor(
    private readonly turns: TurnRunner,
    private readonly sessions: SessionReader,
    private readonly pauses: Pauses,
    private readonly tasks: TaskStore,
    private readonly reader: TaskReader,
    private readonly skills: Skills,
    private readonly access: OutsideAccess,
    private readonly rates: RateLimits,
    private readonly metrics: TaskMetrics,
    private readonly clock: Clock,
  ) {}

  async send(call: A2aCall, request: SendMessageRequest): Promise<Task> {
    const history = checkedHistory(request.configuration?.historyLength);
    const { name, receipt } = await this.accept(call, readMessage(request));
    if (receipt && !request.configuration?.returnImmediately) {
      await this.turns.settled(receipt, call.gone);
    }
    return (await this.reader.find(call, name.taskId, history)).task;
  }

  async *stream(call: A2aCall, request: SendMessageRequest): AsyncGenerator<StreamResponse, void> {
    const { name, receipt } = await this.accept(call, readMessage(request));
    if (!receipt) return yield* this.watch(call, await this.reader.find(call, name.taskId));
    const { session, cursor: after, behind: look = false } = receipt;
    call.cursor = after;
    yield { payload: { $case: 'task', value: acceptedTask(name, this.clock.now()) } };
    yield* this.reader.updates(call, { session, name, after, look });
  }

  /** With `Last-Event-ID` it goes on from that frame, even if the task has ended since. */
  async *subscribe(call: A2aCall, id: unknown): AsyncGenerator<StreamResponse, void> {
    const found = await this.reader.find(call, id);
    const seen = call.http.header('last-event-id');
    if (seen === undefined && isTerminal(found.row)) throw ended(found);
    if (seen !== undefined && !(/^[1-9]\d*$/.test(seen) && Number(seen) <= found.row.last_seq)) {
      throw new RequestMalformedError('Last-Event-ID is not one that this task gave');
    }
    yield* this.watch(call, found, seen === undefined ? undefined : Number(seen));
  }

  async cancel(call: A2aCall, id: unknown): Promise<Task> {
    const { row } = await this.reader.find(call, id);
    if (!call.legacy && isTerminal(row) && row.phase !== 'canceled') {
      throw new TaskNotCancelableError(`task ${row.name} is already ${row.phase}`);
    }
    await this.pauses.abort(row.name, call.http.caller, 'canceled over A2A').catch(unlessAborted);
    return (await this.reader.find(call, id)).task;
  }

  private async *watch(
    call: A2aCall,
    { row, task }: FoundTask,
    after = row.last_seq,
  ): AsyncGenerator<StreamResponse, void> {
    const name = nameOf(row);
    call.cursor = after;
    // Clients stop reading at a task that has ended, so one with frames to come is still working.
    const value = after < row.last_seq ? acceptedTask(name, row.updated_at) : task;
    yield { payload: { $case: 'task', value } };
    yield* this.reader.updates(call, { session: row, name, after, look: row.phase !== 'working' });
  }

  private async accept(call: A2aCall, message: Incoming): Promise<Accepted> {
    const { taskId, contextId, replies } = message;
    if (taskId === undefined) {
      if (replies.length > 0) throw new RequestMalformedError('an answer needs a taskId');
      return this.begin(call, message);
    }

    const found = await this.reader.find(call, taskId);
    const { row, skill } = found;
    if (message.skill !== undefined && this.skills.named(message.skill) !== skill) {
      throw new TaskNotFoundError();
    }
    if (contextId !== undefined && contextId !== row.context_id) {
      throw new RequestMalformedError(`task ${taskId} belongs to another context`);
    }
    if (!call.legacy && isTerminal(row)) throw ended(found);
    await this.count(call, skill);
    const receipt = await this.continue(call, found, message).catch(unlessAborted);
    return { name: nameOf(row), receipt };
  }

  private async begin(call: A2aCall, message: Incoming): Promise<Accepted> {
    const skill = this.choose(call.skill ?? message.skill);
    this.access.demand('a2a', call.http, skill.auth);
    await this.count(call, skill);
    const { caller } = call.http;
    const name = { taskId: mint('a2a'), contextId: message.contextId ?? mint('ctx') };
    const receipt = await this.turns.submitWith(1, async (submit, { sql }) => {
      const stored = await submit({
        workload: skill.workload,
        session: name.taskId,
        input: message.input,
        caller,
        user: `a2a:${caller.identity}`,
      });
      await this.tasks.add(sql, stored.session, caller.identity, name.contextId);
      return stored;
    });
    return { name, receipt };
  }

  private async continue(
    { http: { caller } }: A2aCall,
    { row, skill }: FoundTask,
    { input, replies }: Incoming,
  ): Promise<Receipt> {
    const { name: session, user_id: user } = row;
    const { questions } = await this.sessions.summary(session);
    const [only, another] = questions;
    // Free text answers a lone request for information. It never approves anything.
    if (replies.length === 0 && only && !another && !isApproval(only)) {
      replies = [{ interruptId: only.id, response: input }];
    }
    if (replies.length === 0) {
      return this.turns.submit({
        session,
        input,
        caller,
        user,
        followUp: true,
        context: FROM_CALLER,
      });
    }

    for (const { interruptId } of replies) {
      const question = questions.find(({ id }) => id === interruptId);
      if (!question) throw new RequestMalformedError(`no interrupt "${interruptId}" is open`);
      if (isApproval(question) && !skill.allowApprovals) {
        const problem = `an operator must answer this, since ${skill.workload} does not set a2a.allow_approvals`;
        throw new Refusal('forbidden', 'approvals_not_allowed', problem);
      }
    }
    const receipts: Receipt[] = [];
    for (const { interruptId: question, response } of replies) {
      receipts.push(await this.turns.answer({ session, question, response, caller }));
    }
    return { ...receipts.at(-1)!, cursor: receipts[0]!.cursor };
  }

  private choose(name: string | undefined): Skill {
    const { all } = this.skills;
    const skill = name === undefined ? all.length === 1 && all[0] : this.skills.named(name);
    if (skill) return skill;
    if (all.length === 0) throw new UnsupportedOperationError('no workload sets a2a.expose');
    const offered = all.map(({ skillName }) => skillName).join(', ');
    throw new UnsupportedOperationError(`set metadata.skillId to one of the skills: ${offered}`);
  }

  private async count({ http }: A2aCall, { workload }: Skill): Promise<void> {
    try {
      await this.rates.take('a2a', http.caller.identity, workload);
    } catch (error) {
      if (error instanceof RateLimited) this.metrics.rejected(workload);
      throw error;
    }
  }
}

function ended({ row }: FoundTask): Error {
  return new UnsupportedOperationError(`task ${row.name} is already ${row.phase}`);
}

function unlessAborted(error: unknown): undefined {
  if (error instanceof Refusal && error.code === 'session_aborted') return undefined;
  throw error;
}
