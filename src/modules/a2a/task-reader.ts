import { Injectable } from '@nestjs/common';
import {
  TaskState,
  type ListTasksRequest,
  type ListTasksResponse,
  type StreamResponse,
  type Task,
} from '@a2a-js/sdk';
import { RequestMalformedError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import { textOf, type EventType, type JournalEvent } from '../../../libs/sdk';
import { QuestionStore } from '../approvals';
import { OutsideAccess } from '../exposure';
import { Journal, type SessionKey, type Sql } from '../journal';
import { readCursor } from '../sessions';
import type { A2aCall } from './a2a-call';
import { optionalId } from './read-message';
import { Skills, type Skill } from './skills';
import { isTerminal, progressUpdate, STATES, taskOf, updatesOf, type TaskName } from './task-wire';
import { REPLY_BYTES, TaskStore, type TaskRow } from './task.store';

export interface FoundTask {
  row: TaskRow;
  skill: Skill;
  task: Task;
}

const TASK_ID = /^a2a-[0-9a-f]{32}$/;
const PAGE = { usual: 50, largest: 100 };
const LONGEST_HISTORY = 1000;

/** After any of these, a task's status may be another. */
const CHANGES: ReadonlySet<EventType> = new Set([
  'turn.parked',
  'turn.ended',
  'session.aborted',
  'session.paused',
  'session.unpaused',
  'session.interrupted',
  'question.answered',
]);

/** Reads tasks from the store alone, so a restart or another replica gives the same answer. */
@Injectable()
export class TaskReader {
  /** A task's live subscribers all hear the same event objects, so the first reads for the rest. */
  private readonly readAfter = new WeakMap<JournalEvent, Promise<FoundTask>>();

  constructor(
    private readonly journal: Journal,
    private readonly tasks: TaskStore,
    private readonly questions: QuestionStore,
    private readonly skills: Skills,
    private readonly access: OutsideAccess,
  ) {}

  /** Another caller's task, another workload's and any other session are all "not found". */
  find(call: A2aCall, id: unknown, historyLength?: number): Promise<FoundTask> {
    const history = checkedHistory(historyLength);
    return this.journal.read(async (sql) => {
      const wellFormed = typeof id === 'string' && TASK_ID.test(id);
      const row = wellFormed && (await this.tasks.find(sql, id, call.http.caller.identity));
      const skill = row && this.inReach(call).find(({ workload }) => workload === row.workload);
      if (!row || !skill) throw new TaskNotFoundError();
      this.access.demand('a2a', call.http, skill.auth);
      return { row, skill, task: await this.describe(sql, row, history) };
    });
  }

  list(call: A2aCall, request: ListTasksRequest): Promise<ListTasksResponse> {
    const { pageSize = PAGE.usual, status, statusTimestampAfter, pageToken } = request;
    if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > PAGE.largest) {
      throw new RequestMalformedError(`pageSize must be from 1 to ${PAGE.largest}`);
    }
    const since = statusTimestampAfter ? Date.parse(statusTimestampAfter) : undefined;
    if (Number.isNaN(since)) throw new RequestMalformedError('statusTimestampAfter is not a time');
    if (status === TaskState.UNRECOGNIZED) throw new RequestMalformedError('status is not a state');
    const history = checkedHistory(request.historyLength);
    const page = { size: pageSize, after: readCursor(pageToken || undefined) };
    const phase = Object.entries(STATES).find(([, state]) => state === status)?.[0] ?? 'none';
    const filter = {
      caller: call.http.caller.identity,
      workloads: this.inReach(call)
        .filter(({ auth }) => this.access.permits('a2a', call.http, auth))
        .map(({ workload }) => workload),
      contextId: optionalId('contextId', request.contextId),
      phase: status === TaskState.TASK_STATE_UNSPECIFIED ? undefined : phase,
      since,
    };

    return this.journal.read(async (sql) => {
      const { rows, total: totalSize } = await this.tasks.list(sql, filter, page);
      const tasks: Task[] = [];
      let bytes = 0;
      for (const row of rows.slice(0, pageSize)) {
        const task = await this.describe(sql, row, history);
        if (!request.includeArtifacts) task.artifacts = [];
        bytes += Buffer.byteLength(JSON.stringify(task));
        if (bytes > REPLY_BYTES && tasks.length > 0) break;
        tasks.push(task);
      }
      const last = rows.length > tasks.length ? rows[tasks.length - 1] : undefined;
      const nextPageToken = last ? `${last.updated_at}-${last.id}` : '';
      return { tasks, nextPageToken, pageSize, totalSize };
    });
  }

  /**
   * Updates after `after`, until the task ends or asks for input. It reads only as fast as it is
   * read, so a stalled subscriber holds nothing. `look` is for a task that may have stopped already.
   */
  async *updates(
    call: A2aCall,
    {
      session,
      name,
      after,
      look,
    }: { session: SessionKey; name: TaskName; after: number; look: boolean },
  ): AsyncGenerator<StreamResponse, void> {
    for await (const events of this.journal.feed.follow(session, after - Number(look), call.gone)) {
      for (const event of events.filter(({ seq }) => seq > after)) {
        look ||= CHANGES.has(event.type);
        call.cursor = event.seq;
        const text = event.type === 'model.replied' && textOf(event.data.parts);
        if (text) yield progressUpdate(name, event, text);
      }
      if (!look) continue;
      const last = events.at(-1)!;
      if (!this.readAfter.has(last)) this.readAfter.set(last, this.find(call, name.taskId));
      const { row, task } = await this.readAfter.get(last)!;
      // If the row is ahead of the events seen so far, the rest are on their way.
      look = row.last_seq > last.seq;
      if (look) continue;
      if (row.phase !== 'working' || task.status?.message) yield* updatesOf(task);
      if (row.phase !== 'working') return;
    }
  }

  private inReach({ skill }: A2aCall): readonly Skill[] {
    if (skill === undefined) return this.skills.all;
    const named = this.skills.named(skill);
    return named ? [named] : [];
  }

  private async describe(sql: Sql, row: TaskRow, history: number): Promise<Task> {
    const wanted = Math.max(history, Number(isTerminal(row)));
    const facts = {
      row,
      questions: row.phase === 'input-required' ? await this.questions.open(sql, row) : [],
      exchanges: wanted > 0 ? await this.tasks.exchanges(sql, row, wanted) : [],
      allowApprovals: this.skills.of(row.workload)?.allowApprovals ?? false,
    };
    return taskOf(facts, history);
  }
}

export function checkedHistory(length: number | undefined | null): number {
  if (length === undefined || length === null) return 0;
  if (Number.isInteger(length) && length >= 0) return Math.min(length, LONGEST_HISTORY);
  throw new RequestMalformedError('historyLength must be a whole number, 0 or more');
}
