import { HostError, type HostErrorOptions } from './errors';
import type { ModelReply, ModelRequest, Price, Usage } from './model';
import { defineExtensionPoint, type Placement } from './plugin';
import type { Tier } from './workload';

export interface GenerateOptions {
  /** Aborted when the turn ends or the attempt runs out of time. */
  signal: AbortSignal;
  /** Text as it arrives. It is shown to live viewers and never stored. */
  onText: (delta: string) => void;
  /** Who is asking, for a gateway that attributes its spend. */
  origin: { session: string; workload: string; specialist: string };
}

export interface ModelFacts {
  price?: Price;
  /** In tokens. */
  contextWindow?: number;
  maxOutputTokens?: number;
}

export interface ProvidesModels {
  /** Whether this provider serves the id. Where several do, `--provider` decides, then plugin order. */
  supports(modelId: string): boolean;

  /** One attempt, with no retry of its own: the host retries, so that each attempt is reserved. */
  generate(request: ModelRequest, options: GenerateOptions): Promise<ModelReply>;

  /** Called once at startup for each model in use. Throw if its credentials do not resolve. */
  prepare?(modelId: string): Promise<void> | void;

  /** A deployment's price table overrides this. */
  describe?(modelId: string): ModelFacts | undefined;

  /** The exact usage that `generate` will report, for a model that can know it beforehand. */
  quote?(request: ModelRequest): Usage;
}

export interface ModelProviderOptions extends Placement {
  /** The model for each tier. A deployment can override it. */
  tiers?: Partial<Record<Tier, string>>;
  /** A stand-in for tests: as the root model, it also takes the place of every other. */
  offline?: boolean;
  /** It never calls a tool, so no MCP server is read or started for it. */
  ignoresTools?: boolean;
}

/** The name is what `--provider` takes. */
export const ModelProvider = defineExtensionPoint<ProvidesModels, ModelProviderOptions>(
  'model provider',
  ['supports', 'generate'],
);

export type ModelErrorCode =
  | 'rate_limited'
  | 'model_unavailable'
  | 'auth_error'
  | 'model_not_found'
  | 'context_overflow'
  | 'bad_model_request';

export interface ModelErrorOptions extends HostErrorOptions {
  retryAfterMs?: number;
  /** The provider turned the request down before any work, so its reservation is given back. */
  unbilled?: boolean;
}

/** A failed attempt. Any other error from a provider fails the step with no retry. */
export class ModelError extends HostError {
  readonly retryAfterMs?: number;
  readonly unbilled: boolean;

  constructor(
    readonly code: ModelErrorCode,
    message: string,
    options: ModelErrorOptions = {},
  ) {
    super(message, options);
    this.retryAfterMs = options.retryAfterMs;
    this.unbilled = options.unbilled ?? false;
  }

  /** Overload or outage: worth another attempt, or a fallback model. */
  get transient(): boolean {
    return this.code === 'rate_limited' || this.code === 'model_unavailable';
  }
}
