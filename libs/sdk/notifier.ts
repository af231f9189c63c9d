import { HostError, type Failure, type HostErrorOptions } from './errors';
import type { SessionUsage } from './events';
import type { JsonObject, JsonSchema, JsonValue } from './json';
import { defineExtensionPoint } from './plugin';
import type { ClosedReason, Question, Verdict } from './question';
import type { Caller } from './session';
import type { Locate } from './workload';

export interface QuestionOutcome {
  outcome: 'approved' | 'edited' | 'rejected' | 'answered' | ClosedReason;
  by?: string;
  /** The operator's note, or why the question was closed. */
  note?: string;
}

/** What came of an incident's questions when its alert resolved, by id. */
export type AlertResolution = {
  withdrawn: string[];
  /** These were approved first, and their approval stands. */
  approved: string[];
};

export interface NotificationData {
  approval_needed: { question: Question };
  /** `count` starts at 1. */
  reminder: { question: Question; count: number };
  question_settled: { question: Question } & QuestionOutcome;
  finished: { report: JsonValue; usage: SessionUsage };
  failed: { error: Failure };
  budget_tripped: { reason: string; specialist?: string };
  watchdog_halted: { reason: string };
  ambiguous_effect: { call: string; tool: string; args: JsonObject; cause: string };
  alert_resolved: AlertResolution;
}

export type NotificationType = keyof NotificationData;

export const NOTIFICATION_TYPES = [
  'approval_needed',
  'reminder',
  'question_settled',
  'finished',
  'failed',
  'budget_tripped',
  'watchdog_halted',
  'ambiguous_effect',
  'alert_resolved',
] as const satisfies readonly NotificationType[];

export type NotificationContent<Type extends NotificationType = NotificationType> = {
  [Each in Type]: { type: Each; data: NotificationData[Each] };
}[Type];

/** Its texts come from alerts, models and tools: never let them pass for markup. */
export type Notification<Type extends NotificationType = NotificationType> =
  NotificationContent<Type> & {
    /** The same on every attempt, so that a receiver can drop a repeat. */
    id: string;
    /** When its cause happened, in epoch milliseconds. */
    at: number;
    workload: string;
    session: string;
    /** The alert's title, or else the session's id. */
    title: string;
    /** The session in the console, when the console's address is configured. */
    link?: string;
  };

/** A verdict that a person gave through a channel. */
export interface ChannelAnswer {
  session: string;
  question: string;
  verdict: Verdict;
  caller: Caller;
  /** Identifies the click. One that has been seen before is refused, whatever came of it. */
  nonce: string;
}

/** One entry under `notifications.channels` in a bundle. */
export interface Channel<Settings = JsonObject> {
  readonly workload: string;
  readonly name: string;
  /** Valid against the notifier's `settings`. */
  readonly settings: Settings;
  /** Finds a key of this entry, for a `ConfigProblem`. */
  readonly locate: Locate;

  /** Durable notes about a session, such as the id of its thread, shared by all replicas. */
  recall(session: string, key: string): Promise<string | undefined>;
  remember(session: string, key: string, value: string): Promise<void>;

  /** Passes the same checks as on any other surface, or throws a `Refusal`. */
  answer(answer: ChannelAnswer): Promise<void>;
}

/** A request to `POST /callbacks/<notifier>`. Nobody has authenticated it. */
export interface Callback {
  headers: Readonly<Record<string, string | string[] | undefined>>;
  body: Buffer;
}

export interface Notifies<Settings = never> {
  /** Checks what the schema cannot. It is pure: `mast check` runs it with no secrets at hand. */
  check?(channel: Channel<Settings>): HostError[];

  /** Called once for each channel as the host starts. Read secrets here, and report missing ones. */
  prepare?(channel: Channel<Settings>): HostError[];

  /** Called once the host is running, for a notifier that holds a connection. */
  start?(): void;

  /**
   * Called at least once for each notification, one at a time for a channel. Any error means that
   * the receiver is unavailable, and the whole channel waits, unless a `DeliveryError` says otherwise.
   */
  send(notification: Notification, channel: Channel<Settings>, signal: AbortSignal): Promise<void>;

  /** Verify the sender before anything else, and throw a `Refusal` if that fails. */
  receive?(callback: Callback): Promise<void>;
}

export interface NotifierOptions {
  /** What a channel's `type:` takes. */
  name: string;
  /** The schema of each key that a channel of this type may have, beside `type` and `events`. */
  settings?: Readonly<Record<string, JsonSchema>>;
  required?: readonly string[];
  /** Sent whatever the channel's `events` say. */
  always?: readonly NotificationType[];
}

export const Notifier = defineExtensionPoint<Notifies, NotifierOptions>('notifier', ['send']);

export interface DeliveryErrorOptions extends HostErrorOptions {
  /** The receiver is up and turned this one down, so other sessions' notifications go ahead. */
  rejected?: boolean;
  retryAfterMs?: number;
}

export class DeliveryError extends HostError {
  readonly code = 'delivery_failed';
  readonly rejected: boolean;
  readonly retryAfterMs?: number;

  constructor(message: string, options: DeliveryErrorOptions = {}) {
    super(message, options);
    this.rejected = options.rejected ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

export interface ChannelDefinition {
  type: string;
  events?: readonly NotificationType[];
  /** The notifier's own keys. */
  [setting: string]: unknown;
}

/** A bundle's `notifications:` block. */
export interface NotificationsDefinition {
  console_url?: string;
  remind_after?: string;
  reminders?: number;
  channels: Readonly<Record<string, ChannelDefinition>>;
}

declare module './bundle-definition' {
  interface BundleDefinition {
    notifications?: NotificationsDefinition;
  }
}
