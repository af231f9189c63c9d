import { InvalidArgumentError, Option, type Command } from 'commander';
import { formatDuration } from '../../libs/sdk/duration';
import { Limits } from '../../libs/sdk/limits';
import type { WatchdogPosture } from '../../libs/sdk/workload';
import { parseAddress, type Address } from '../daemon/address';
import { TASK_CLASSES, type TaskClass } from '../daemon/task-classes';
import { UsageError } from './action';
import { countFlag, durationFlag, repeatedFlag, withStoreFlags, type StoreFlags } from './flags';
import { parseBoolean } from './go-spellings';

/** The flags of the daemon and of one-shot mode. Durations are in milliseconds. */
export interface HostFlags extends StoreFlags {
  workload?: string[];
  dispatch?: string;
  plugin?: string[];
  model?: string;
  provider?: string;
  modelsFile?: string;
  listen: Address;
  attachListen?: Address;
  a2aListen?: Address;
  aguiListen?: Address;
  watchdog?: WatchdogPosture;
  autoResume: boolean;
  autoResumeWindow: number;
  retention?: number;
  teardownTimeout: number;
  logLevel: string;
  task?: TaskClass;
  timeout: number;
}

const MAIN_ADDRESS = ':7777';
const SERVE_ONLY = ['workload', 'attachListen', 'a2aListen', 'aguiListen', 'retention'] as const;

const LIMIT_HELP: Partial<Record<string, string>> = {
  requestBodyBytes: 'the largest request body',
  jsonDepth: 'how deep its JSON may nest',
  configFileBytes: 'the largest configuration file',
  toolResultBytes: 'how much of a result the model sees',
  toolTimeoutMs: 'one tool call',
  modelTimeoutMs: 'one attempt at a model call',
  runningTurns: 'turns that run at once',
  waitingTurns: 'turns that may wait before 429',
  sessionBacklog: 'messages that may wait in one session before 429',
  openBodiesBytes: 'total size of the large A2A and AG-UI requests that are open at once',
  runningTurnsBytes: 'total size of the large sessions whose turns run at once',
  sessionBytes: 'size of a history past which its session takes no more messages',
  sessionBacklogBytes: 'total size of the messages that wait in one session',
  turnLockMs: "on PostgreSQL, until a silent replica's turns are taken over",
};

export function withHostFlags(program: Command): Command {
  const add = (flags: string, help: string, configure = (option: Option) => option): void =>
    void program.addOption(configure(new Option(flags, help)));
  const duration = (ms: number, shown: string) => (option: Option) =>
    option.argParser(durationFlag).default(ms, shown);
  // An empty address leaves the listener off.
  const address = (option: Option): Option => option.argParser((text) => text && addressFlag(text));
  const repeated = (option: Option): Option => option.argParser(repeatedFlag);

  program.optionsGroup('Workloads and models:');
  add('--workload <dir|name>', 'a bundle to serve; repeat it for several', repeated);
  add('--dispatch <shape>', "overrides the bundles' shape (default: theirs, or coordinator)");
  add('--plugin <file>', 'a Nest module to load; repeat it for several', repeated);
  add('--model <id>', "the root model (default: the provider's, or echo)");
  add('--provider <name>', 'anthropic, anthropic-vertex, gemini, openai, echo, scripted, …');
  add('--models-file <file>', 'prices and tiers that override the built-in ones');
  add('--watchdog <posture>', "overrides the bundles' safety.watchdog", (option) =>
    option.choices(['warn', 'feedback', 'enforce']),
  );

  program.optionsGroup('Listeners:');
  add('--listen <address>', 'inject, resume, health and metrics', (option) =>
    option.argParser(addressFlag).default(parseAddress(MAIN_ADDRESS), MAIN_ADDRESS),
  );
  add('--attach-listen <address>', 'attach and the console: host:port or unix:/path', address);
  add('--a2a-listen <address>', 'the A2A server', address);
  add('--agui-listen <address>', 'the AG-UI server', address);

  withStoreFlags(program.optionsGroup('Store:'));
  add('--auto-resume [bool]', 'continue turns that were cut off', (option) =>
    option.argParser(booleanFlag).default(true),
  );
  add(
    '--auto-resume-window <duration>',
    'leave older interruptions to an operator; 0 is no limit',
    duration(3_600_000, '1h'),
  );
  add('--retention <duration>', 'prune sessions that finished this long ago', (option) =>
    option.argParser(durationFlag),
  );

  program.optionsGroup('One-shot mode:');
  add('--task <class>', 'the kind of agent (default: chat)', (option) =>
    option.choices(Object.keys(TASK_CLASSES)),
  );
  add('--timeout <duration>', 'the deadline of the turn; 0 is none', duration(300_000, '5m'));

  program.optionsGroup('Limits:');
  for (const option of limitOptions().values()) program.addOption(option);

  program.optionsGroup('Options:');
  add('--teardown-timeout <duration>', 'how long closing may take after a drain', (option) =>
    option.argParser(timeLimitFlag).default(15_000, '15s'),
  );
  add('--log-level <level>', 'of the JSON logs on stderr', (option) =>
    option.choices(['debug', 'info', 'warn', 'error']).default('info'),
  );
  return program;
}

export function limitsIn(flags: HostFlags): Partial<Limits> {
  return Object.fromEntries(
    [...limitOptions()].map(([key, option]) => [key, Reflect.get(flags, option.attributeName())]),
  );
}

/** Refuses a mix of one-shot mode and the daemon. */
export function checkMode(program: Command, prompt: readonly string[], flags: HostFlags): void {
  if (prompt.length === 0) {
    if (flags.task !== undefined) throw new UsageError('--task needs a prompt after the flags');
    return;
  }
  for (const option of program.options) {
    const flag = option.long!;
    if (prompt.some((word) => word.split('=', 1)[0] === flag)) {
      throw new UsageError(`${flag} comes after the prompt; put flags first`);
    }
    if (SERVE_ONLY.some((name) => name === option.attributeName() && flags[name])) {
      const hint = `"${prompt[0]}" was read as the start of a prompt. Remove one or the other.`;
      throw new UsageError(`${flag} is for the daemon, and cannot go with a prompt`, { hint });
    }
  }
  if (prompt.join('').trim() === '') throw new UsageError('the prompt is empty');
}

/** `toolTimeoutMs` is `--limit-tool-timeout` and `MAST_LIMIT_TOOL_TIMEOUT`, and so on for each. */
function limitOptions(): Map<string, Option> {
  const defaults = Object.entries(new Limits()) as [string, number][];
  return new Map(
    defaults.map(([key, value]) => {
      const isTime = key.endsWith('Ms');
      const words = ['limit', ...key.replace(/Ms$/, '').split(/(?=[A-Z])/)];
      const flags = `--${words.join('-').toLowerCase()} <${isTime ? 'duration' : 'n'}>`;
      const option = new Option(flags, LIMIT_HELP[key])
        .env(`MAST_${words.join('_').toUpperCase()}`)
        .argParser(isTime ? timeLimitFlag : countFlag)
        .default(value, isTime ? formatDuration(value) : String(value));
      return [key, option];
    }),
  );
}

function timeLimitFlag(text: string): number {
  const ms = durationFlag(text);
  if (ms > 0) return ms;
  throw new InvalidArgumentError('Give a duration above 0.');
}

function booleanFlag(text: string): boolean {
  const value = parseBoolean(text);
  if (value !== undefined) return value;
  throw new InvalidArgumentError('Give true or false.');
}

function addressFlag(text: string): Address {
  const address = parseAddress(text);
  if (address) return address;
  throw new InvalidArgumentError('Give an address such as 127.0.0.1:7777, :7777 or unix:/path.');
}
