import type { JsonObject } from './json';
import { defineExtensionPoint, type Placement } from './plugin';
import type { Session } from './session';
import type { Effect, ToolOutcome } from './tool';

/** Why the gate let a write through. Recording the intent uses it up. */
export type Authority =
  { by: 'policy' } | { by: 'verdict'; question: string } | { by: 'grant'; grant: string };

export interface ToolCall {
  /** Unique in the session, and the same each time a parked call is made again. */
  readonly id: string;
  readonly name: string;
  /** Valid against the tool's schema, and frozen. */
  readonly args: JsonObject;
  readonly effect: Effect;
  /** `step` is a tool that a dispatch shape added, such as a delegation. */
  readonly source: 'mcp' | 'builtin' | 'step';
  /** A step tool that starts work of its own, which must not begin while an effect is ambiguous. */
  readonly spawns?: boolean;
  readonly specialist: string;
  readonly step: string;
  readonly session: Session;
  readonly signal: AbortSignal;
  /** Set by the gate, and by nothing else. */
  readonly authority?: Authority;
}

/** Runs at most once. Ahead of the gate `args` may be replaced; nothing else can be changed. */
export type NextTool = (call: ToolCall) => Promise<ToolOutcome>;

export interface InterceptsTools {
  /** Throwing refuses the call, except that a `TurnError` ends the turn. */
  intercept(call: ToolCall, next: NextTool): Promise<ToolOutcome>;
}

export interface ToolInterceptorOptions extends Placement {
  /**
   * A result filter sits next to the tool, and sees a result before it is stored or shown.
   * Filters are ordered among themselves. One that changes a result returns a copy of it.
   */
  resultFilter?: boolean;
}

/**
 * The built-in order is `watchdog`, `outbox`, `gate`, `intent`, then the result filters. An
 * interceptor runs ahead of the gate unless it asks to come after it.
 */
export const ToolInterceptor = defineExtensionPoint<InterceptsTools, ToolInterceptorOptions>(
  'tool interceptor',
  ['intercept'],
);
