import type { FromSchema, JSONSchema } from 'json-schema-to-ts';
import { HostError } from './errors';
import type { JsonObject, JsonSchema, JsonValue } from './json';
import { defineExtensionPoint } from './plugin';
import { schemaFaults } from './schema-faults';
import type { Session } from './session';

export type Effect = 'read_only' | 'mutating';

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: JsonSchema;
}

export interface ToolContext {
  /** Unique in the session, and the same after a restart. */
  callId: string;
  session: Session;
  signal: AbortSignal;
}

/** The type of the arguments that a schema written `as const` lets through. */
export type ArgsOf<Schema extends JSONSchema> = FromSchema<
  Schema,
  { keepDefaultedPropertiesOptional: true }
>;

export interface RunsTool<Args = never> {
  /**
   * The arguments have passed the schema. Throw `ToolError` for a failure that is certain. Any other
   * error from a mutating tool leaves its outcome unknown, since it may have acted first.
   */
  run(args: Args, context: ToolContext): Promise<unknown>;
}

export interface ToolOptions extends ToolSpec {
  /** Mutating unless declared otherwise. */
  effect?: Effect;
  timeoutMs?: number;
}

/** An in-process tool. A specialist is granted it through `tools.builtin`. */
export const Tool = defineExtensionPoint<RunsTool, ToolOptions>('tool', ['run'], toolFaults);

function toolFaults({ name, inputSchema, effect, timeoutMs }: ToolOptions): string[] {
  const faults = schemaFaults('inputSchema', inputSchema);
  if (!/^[\w.-]+$/.test(name)) faults.push('needs a name of letters, digits, "_", "-" and "."');
  if (![undefined, 'read_only', 'mutating'].includes(effect)) {
    faults.push(`has the effect ${JSON.stringify(effect)}: give "read_only" or "mutating"`);
  }
  if (timeoutMs !== undefined && !(timeoutMs > 0)) faults.push('needs a timeoutMs above 0');
  return faults;
}

/** The tool answered that it failed, or the call was never sent. */
export class ToolError extends HostError {
  readonly code = 'tool_failed';
}

export type ParkedOn = 'question' | 'acknowledgement';

export type ToolOutcome = (
  | { kind: 'result'; output: JsonValue }
  | { kind: 'error'; message: string }
  /** Nothing ran. `code` and `detail` are for the model to read. */
  | { kind: 'refused'; code: string; detail: string }
  | { kind: 'dry_run'; detail: string }
  /** A write was sent, and nobody knows whether it took effect. */
  | { kind: 'unknown'; detail: string }
  /** The call waits for an operator, and is made again when the turn continues. */
  | { kind: 'parked'; on: ParkedOn }
) & {
  /** Further keys for the model to read beside the outcome. */
  notes?: JsonObject;
};

export function withNotes(outcome: ToolOutcome, notes: JsonObject): ToolOutcome {
  return { ...outcome, notes: { ...outcome.notes, ...notes } };
}

/** What the model is given for an outcome. */
export function responseOf(outcome: Exclude<ToolOutcome, { kind: 'parked' }>): JsonObject {
  switch (outcome.kind) {
    case 'result':
      return { output: outcome.output, ...outcome.notes };
    case 'error':
      return { error: outcome.message, ...outcome.notes };
    case 'refused':
      return { error: outcome.code, detail: outcome.detail, ...outcome.notes };
    case 'dry_run':
      return { status: 'dry_run', detail: outcome.detail, ...outcome.notes };
    case 'unknown':
      return { status: 'outcome_unknown', detail: outcome.detail, ...outcome.notes };
  }
}

/** Lets a plugin read the world on the host's own behalf. */
export abstract class ToolReader {
  /** Runs one of the workload's read-only tools through the result filters and no other interceptor. */
  abstract read(session: Session, tool: string, args: JsonObject): Promise<ToolOutcome>;
}
