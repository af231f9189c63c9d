import type { ModelReply, ModelRequest, Price } from './model';
import { defineExtensionPoint, type Placement } from './plugin';
import type { Session } from './session';
import type { Specialist } from './workload';

/** One attempt at a model call. A retry or a fallback is another. */
export interface ModelCall {
  /** Unique in the session. */
  readonly attempt: string;
  readonly session: Session;
  readonly step: string;
  readonly specialist: Specialist;
  readonly provider: string;
  readonly price?: Price;
  readonly request: ModelRequest;
  /** The most tokens that the request can be billed for. The host keeps it true if the request changes. */
  readonly bound: { inputTokens: number; outputTokens: number; exact: boolean };
  readonly signal: AbortSignal;
}

/** Runs at most once. Only `request` may differ from the call that was received, but not its model. */
export type NextModel = (call: ModelCall) => Promise<ModelReply>;

export interface InterceptsModels {
  /** Throwing refuses the call: a `TurnError` ends the turn, and anything else fails the step. */
  intercept(call: ModelCall, next: NextModel): Promise<ModelReply>;
}

/** The built-in `budget` comes last, so that it prices the request that is really sent. */
export const ModelInterceptor = defineExtensionPoint<InterceptsModels, Placement>(
  'model interceptor',
  ['intercept'],
);
