import type { Failure } from './errors';
import type { JsonObject, JsonValue } from './json';
import type { AssistantPart, StopReason, Usage } from './model';
import { defineExtensionPoint } from './plugin';
import type { Change } from './change';
import type { Answer, ClosedReason, PauseReason, Question } from './question';
import type { ParkedOn, ToolOutcome } from './tool';
import type { Authority } from './tool-interceptor';
import type { TraceContext } from './trace-headers';
import type { Trip } from './views/ceilings';

/** What a whole session has used. */
export interface SessionUsage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
  modelCalls: number;
}

export type TurnOutcome = 'completed' | 'failed' | 'cancelled';

export type FinalOutcome = Exclude<ToolOutcome, { kind: 'parked' }>;

export interface WatchdogAlert {
  signal: string;
  severity: 'warn' | 'critical';
  advice: string;
}

/** Raises a session's ceilings, or one specialist's. */
export interface BudgetRaise {
  specialist?: string;
  costUsd?: number;
  turns?: number;
}

/** Events that a running turn writes. `step` is a path such as `coordinator/c3/task`. */
export interface TurnEventData {
  /** `input` is left out when it is the turn's own message, which is stored once. */
  'step.started': { step: string; specialist: string; input?: string };
  /** The host spoke up, for instance to ask for a report. */
  'step.prompted': { step: string; text: string };
  'step.finished': { step: string; output: JsonValue };
  'step.failed': { step: string; error: Failure };

  'model.reserved': { attempt: string; specialist: string; model: string; costUsd: number };
  /** The attempt failed, and is charged `costUsd` in place of its reservation. */
  'model.released': { attempt: string; costUsd: number };
  'model.replied': {
    attempt: string;
    step: string;
    specialist: string;
    provider: string;
    model: string;
    parts: AssistantPart[];
    stop: StopReason;
    stopDetail?: string;
    usage: Usage;
    costUsd: number;
    ms: number;
    /** Identifies the system prompt and tools, when `usage` is a true count of the conversation. */
    measured?: string;
    /** Tool results among this many leading messages were left out of the request. */
    elided?: number;
    /** How many leading messages, of earlier turns, were left out altogether. */
    forgotten?: number;
  };
  /** `response` is exactly what the model is given. */
  'tool.finished': {
    step: string;
    call: string;
    tool: string;
    kind: FinalOutcome['kind'];
    response: JsonObject;
    ms: number;
  };

  'question.raised': { question: Question };
  /** The store refuses it if the question has been answered meanwhile. */
  'question.closed': { question: string; reason: ClosedReason; detail?: string };
  'changes.proposed': { step: string; specialist: string; changes: Change[] };
  'grant.voided': { grant: string; reason: string };

  /** The intent. The store refuses it if the session may not write or the authority is used up. */
  'effect.started': {
    call: string;
    tool: string;
    args: JsonObject;
    specialist: string;
    authority: Authority;
  };
  'effect.finished': { call: string; outcome: FinalOutcome };
  'effect.ambiguous': { call: string; cause: string };

  /** Moves the workload's total for a UTC day. The store refuses to move it past `capUsd`. */
  'budget.charged': { day: string; costUsd: number; capUsd?: number };
  'budget.tripped': Trip;
  'watchdog.alerted': WatchdogAlert & { call: string };
  'watchdog.halted': { reason: string };

  /** A plugin's own state. */
  'plugin.noted': { plugin: string; note: JsonValue };
}

/** Events that the host writes, for a request or around a turn. */
export interface HostEventData {
  /** Its `seq` is the turn's number. `context` is the surface's own. */
  'turn.received': {
    input: string;
    by: string;
    followUp?: boolean;
    context?: JsonObject;
    trace?: TraceContext;
  };
  'turn.started': { turn: number; shape: string; digest: string };
  /** `seen` is the last `seq` that this run of the turn had read. */
  'turn.parked': {
    turn: number;
    on: ParkedOn;
    seen: number;
    usage: SessionUsage;
  };
  /** The run stopped without ending the turn, which continues later. */
  'turn.suspended': { turn: number; reason: string };
  'turn.ended': {
    turn: number;
    outcome: TurnOutcome;
    output?: JsonValue;
    error?: Failure;
    usage: SessionUsage;
  };
  /** An operator asked for the running turn to stop. */
  'turn.cancelled': { by: string; reason: string };

  'question.answered': Answer & { trace?: TraceContext };
  'effects.acknowledged': { calls: string[]; reason: string; by: string };
  'guardrails.reset': { by: string; cleared: string[]; raise?: BudgetRaise };

  'session.aborted': { reason: string; by: string };
  /** The resume token is kept out of the journal, since reading events must not confer it. */
  'session.paused': {
    reason: PauseReason;
    message: string;
    by: string;
    hard: boolean;
    source: 'operator' | 'planned_stop';
    resumeAt?: number;
  };
  'session.unpaused': { by: string };
  'token.extended': { by: string; expiresAt: number };
  /** `setAside` leaves the turn to an operator; otherwise it continues at the next start. */
  'session.interrupted': { reason: string; setAside: boolean };
  'session.continued': { by: string };
}

export type EventData = TurnEventData & HostEventData;
export type EventType = keyof EventData;

export type NewEvent<Type extends EventType = EventType> = {
  [Each in Type]: { type: Each; data: EventData[Each] };
}[Type];

export type TurnEvent = NewEvent<keyof TurnEventData>;

export type JournalEvent<Type extends EventType = EventType> = NewEvent<Type> & {
  /** Rises by one in each session. A running turn's views see 0 until the event is stored. */
  seq: number;
  /** Milliseconds since the epoch. */
  at: number;
};

export interface EventSource {
  session: string;
  workload: string;
}

export interface ObservesJournal {
  /**
   * Called after each commit made by this host, in order. It is not awaited and not replayed after a
   * crash, and an error is logged and ignored. Do not change the event.
   */
  onEvent(event: JournalEvent, source: EventSource): void | Promise<void>;
}

export const JournalSubscriber = defineExtensionPoint<ObservesJournal, { name: string }>(
  'journal subscriber',
  ['onEvent'],
);
