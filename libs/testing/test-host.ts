import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { INestApplicationContext } from '@nestjs/common';
import { bootHost } from '../../src/boot-host';
import { checkedOptions, LIST, OBJECT, type Rule } from '../../src/check-options';
import { pluginModules, STANDALONE_OPTIONS, type StandaloneOptions } from '../../src/create-mast';
import { silentLogger } from '../../src/modules/host';
import { Mast, type ApproveOptions, type RunOptions } from '../../src/modules/library';
import { HostLifecycle, type TurnResult } from '../../src/modules/sessions';
import type { BundleDefinition, JsonValue } from '../sdk';
import type { FakeTool } from './fake-tool';
import { ScriptedModel, TEST_MODEL, type Script } from './scripted-model';

export interface TestHostOptions extends StandaloneOptions {
  tools?: readonly FakeTool[];
  script?: Script | ScriptedModel;
  /** Laid over a workload named `test`, whose one Task specialist, `agent`, holds every fake tool. */
  bundle?: Partial<BundleDefinition>;
}

const SCRIPT: Rule = ['a list, an object or a function', (value) => value === Object(value)];
const TEST_OPTIONS = { ...STANDALONE_OPTIONS, tools: LIST, script: SCRIPT, bundle: OBJECT };

export interface ParkedRun extends TurnResult {
  /** The first open question. */
  approvalId: string;
}

/** The real modules on a real store, with a scripted model, and a restart that is as abrupt as a kill. */
export class TestHost {
  readonly model: ScriptedModel;
  private app?: INestApplicationContext;
  private scratch?: string;

  constructor(private options: TestHostOptions) {
    const { script = [] } = options;
    this.model = script instanceof ScriptedModel ? script : new ScriptedModel(script);
  }

  get mast(): Mast {
    return this.get(Mast);
  }

  /** Any provider of the running application. */
  get<Provided>(token: abstract new (...args: never[]) => Provided): Provided {
    if (!this.app) throw new Error('The test host is not running.');
    return this.app.get(token, { strict: false });
  }

  /** `changes` stand for a redeploy, and last until they are changed again. */
  async start(changes: TestHostOptions = {}): Promise<void> {
    const options = (this.options = { ...this.options, ...changes });
    const own = checkedOptions(options, TEST_OPTIONS);
    const { tools = [], providers = [] } = options;
    const fakes = [this.model, ...tools].map((useValue) => ({ provide: Symbol('fake'), useValue }));
    this.app = await bootHost(
      {
        model: options.provider === undefined ? TEST_MODEL : undefined,
        logger: silentLogger,
        env: {},
        ...own,
        workloads: options.workloads ?? [bundleOf(options)],
        store: options.store ?? this.scratchStore(),
      },
      pluginModules({ ...options, providers: [...fakes, ...providers] }),
    );
  }

  /** Stops as a killed process would: whatever is not yet stored is lost. */
  async kill(): Promise<void> {
    const { app } = this;
    this.app = undefined;
    await app?.get(HostLifecycle).crash();
    await app?.close();
  }

  async restart(changes?: TestHostOptions): Promise<void> {
    await this.kill();
    await this.start(changes);
  }

  async close(): Promise<void> {
    await this.kill();
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  /** Throws unless the turn parks on a question. */
  async runUntilPaused(input: JsonValue, options?: RunOptions): Promise<ParkedRun> {
    const result = await this.mast.run(input, options);
    const [question] = result.questions;
    if (question) return { ...result, approvalId: question.id };
    throw new Error(`The turn did not park: ${describe(result)}`);
  }

  /** Throws unless the turn then completes. */
  async approveAndFinish(approvalId: string, options?: ApproveOptions): Promise<TurnResult> {
    const open = await this.mast.questions({ limit: Number.MAX_SAFE_INTEGER });
    const session = open.find(({ id }) => id === approvalId)?.session;
    if (session === undefined) throw new Error(`No open question has the id ${approvalId}.`);
    const result = await this.mast.approve(session, { ...options, question: approvalId });
    if (result.outcome === 'completed') return result;
    throw new Error(`The turn did not finish: ${describe(result)}`);
  }

  private scratchStore(): string {
    return join((this.scratch ??= mkdtempSync(join(tmpdir(), 'mast-test-'))), 'sessions.db');
  }
}

export async function startTestHost(options: TestHostOptions = {}): Promise<TestHost> {
  const host = new TestHost(options);
  try {
    await host.start();
  } catch (error) {
    await host.close();
    throw error;
  }
  return host;
}

function bundleOf({ tools = [], bundle }: TestHostOptions): BundleDefinition {
  const agent = {
    name: 'agent',
    description: 'Holds every fake tool.',
    capability: 'change_executor',
    tools: { builtin: tools.map(({ name }) => name) },
  } as const;
  const dispatch = bundle?.specialists ? undefined : 'single';
  return { name: 'test', specialists: [agent], ...(dispatch && { dispatch }), ...bundle };
}

function describe({ outcome, error, output }: TurnResult): string {
  return `it is ${outcome} (${error?.message ?? JSON.stringify(output)}).`;
}
