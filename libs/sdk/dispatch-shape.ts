import type { HostError } from './errors';
import type { JsonObject, JsonSchema, JsonValue } from './json';
import { defineExtensionPoint } from './plugin';
import type { PauseRequest, ResultVerdict } from './question';
import type { Roster } from './roster';
import type { Session } from './session';
import type { ToolSpec } from './tool';
import type { Specialist, SpecialistMode } from './workload';

/** A Task's `finish_task` arguments, a reply parsed against its schema, or plain text. */
export type Report = JsonValue;

/** An agent that a shape brings along, such as a coordinator. It runs on the root model. */
export interface InlineAgent {
  name: string;
  mode: SpecialistMode;
  prompt: string;
  outputSchema?: JsonSchema;
}

/** A tool that a shape adds for one step. It changes nothing itself, so it needs no approval. */
export interface StepTool extends ToolSpec {
  spawns?: boolean;
  /** Replayed like a shape. The steps of `turn` nest under the call. */
  run(args: JsonObject, turn: Turn): Promise<JsonValue>;
}

export interface Step {
  /** Unique among its siblings, and the same each time the shape is replayed. */
  step: string;
}

export interface AskStep extends Step {
  specialist: string | InlineAgent;
  input: JsonValue;
  tools?: readonly StepTool[];
  /** Continues the conversation that this step had in the session's earlier turns. Chat agents do by default. */
  remember?: boolean;
}

export interface ShapeStep extends Step {
  shape: string;
  input?: string;
  /** Defaults to the whole roster. */
  specialists?: readonly Specialist[];
}

export interface QuestionStep extends Step {
  author: string;
  message: string;
  /** Shown to the operator as the form of answer that is wanted. Any JSON is accepted. */
  schema?: JsonSchema;
  /** Also gives the question a resume token, and perhaps a timer. */
  pause?: PauseRequest;
}

export interface ReviewStep extends Step {
  specialist: string;
  report: Report;
  /** What the operator reads before the report. */
  message?: string;
}

export interface StepUsage {
  modelCalls: number;
  tokens: number;
}

/**
 * A shape is replayed from the top whenever its turn continues, so all of its I/O goes through these
 * steps. A finished step gives its recorded result, or throws its recorded `StepError`. A step that
 * parks never settles in this run.
 */
export interface Turn {
  readonly input: string;
  readonly roster: Roster;
  readonly session: Session;
  /** False inside `run` and step tools: only the outermost shape's report is the turn's output. */
  readonly outermost: boolean;
  /** An operator is continuing the conversation, as against reporting a new incident. */
  readonly followUp: boolean;

  ask(step: AskStep): Promise<Report>;

  /** Runs another shape. */
  run(step: ShapeStep): Promise<Report>;

  /** Records the result of a read of your own. It runs again if the host dies first: never write here. */
  once<Result extends JsonValue>(step: Step, read: () => Result | Promise<Result>): Promise<Result>;

  /** Parks until an operator answers. */
  question(step: QuestionStep): Promise<JsonValue>;

  /** Parks until an operator rules on a report. Gives `null` unless the bundle sets `hitl.require_approval`. */
  review(step: ReviewStep): Promise<ResultVerdict | null>;

  /** What the step gave in the latest earlier turn that finished it. */
  earlier(step: string): JsonValue | undefined;

  /** What the step and those nested in it have used in this turn. */
  usage(step: string): StepUsage;
}

export interface Dispatches {
  /** Pure, and run before any server or provider is touched. Reports every problem at once. */
  check?(roster: Roster): HostError[];

  run(turn: Turn): Promise<Report>;

  /** Whether `dispatch: auto` may pick this shape for the roster. The first in plugin order wins. */
  suits?(roster: Roster): boolean;
}

export interface DispatchShapeOptions {
  /** What `dispatch:` and `--dispatch` take. */
  name: string;
  before?: readonly string[];
  after?: readonly string[];
  /** Whether the shape calls the root model itself, as a coordinator does. */
  usesRootModel?: boolean;
}

export const DispatchShape = defineExtensionPoint<Dispatches, DispatchShapeOptions>(
  'dispatch shape',
  ['run'],
);
