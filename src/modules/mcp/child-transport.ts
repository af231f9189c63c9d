import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../../libs/sdk';
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './failures';
import { LastWords } from './last-words';
import { readLines } from './read-lines';
import type { Launch } from './server-settings';

const GRACE_MS = 1000;
const MAX_LOG_LINE_BYTES = 8 * 1024;
const HAS_PROCESS_GROUPS = process.platform !== 'win32';

const killers = new Set<() => void>();
const killAll = (): void => killers.forEach((kill) => kill());

/** For an exit that skips `close`, as after an uncaught error. Returns a function that undoes it. */
function killOnExit(kill: () => void): () => void {
  if (killers.size === 0) process.on('exit', killAll);
  killers.add(kill);
  return () => {
    killers.delete(kill);
    if (killers.size === 0) process.off('exit', killAll);
  };
}

function spawnFailure(error: NodeJS.ErrnoException, command: string): string {
  if (error.code !== 'ENOENT') return messageOf(error);
  return `the command "${command}" was not found (ENOENT). Install it, or give its full path in mcp.json.`;
}

/**
 * MCP over a child's stdin and stdout. The SDK's own transport copies its whole buffer for each
 * chunk, adds variables of its own, and leaves behind whatever a launcher such as `npx` started.
 */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the child is gone. */
  endReason?: string;

  private child?: ChildProcessWithoutNullStreams;
  private ended?: Promise<void>;
  private stopping = false;
  private readonly lastWords = new LastWords();

  constructor(
    private readonly launch: Launch,
    private readonly log: (line: string) => void,
  ) {}

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.launch;
    // In a group of its own, Ctrl-C does not reach the child, so a write in flight can drain.
    const child = spawn(command, args, { env, cwd, detached: HAS_PROCESS_GROUPS });
    this.child = child;
    const forget = killOnExit(() => this.signal('SIGKILL'));
    this.ended = new Promise((resolve) => {
      child.once('close', (code, signal) => {
        forget();
        const said = this.lastWords.text ? ` after printing: ${this.lastWords.text}` : '';
        this.endReason ??= `its process ended with ${signal ?? `exit code ${code}`}${said}`;
        this.onclose?.();
        resolve();
      });
    });
    child.on('error', (error) => (this.endReason ??= spawnFailure(error, command)));
    await once(child, 'spawn');
    this.listenTo(child);
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin.write(`${JSON.stringify(message)}\n`);
    return Promise.resolve();
  }

  /** Resolves once the child is gone. */
  async close(): Promise<void> {
    if (this.stopping) return this.ended;
    this.stopping = true;
    this.child?.stdin.end();
    const timers = [
      setTimeout(() => this.signal('SIGTERM'), GRACE_MS),
      setTimeout(() => this.signal('SIGKILL'), 3 * GRACE_MS),
    ];
    await this.ended;
    timers.forEach(clearTimeout);
  }

  private listenTo(child: ChildProcessWithoutNullStreams): void {
    child.stdin.on('error', () => void this.close());
    child.once('exit', () => {
      this.signal('SIGKILL');
      // A process that left the group could hold the pipes open for ever.
      const release = (): void => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy());
      setTimeout(release, GRACE_MS).unref();
    });
    readLines(child.stdout, {
      maxBytes: MAX_MESSAGE_BYTES,
      onLine: (line) => this.receive(line),
      onTooLong: () => {
        this.endReason = TOO_LARGE;
        void this.close();
      },
    });
    readLines(child.stderr, {
      maxBytes: MAX_LOG_LINE_BYTES,
      onLine: (line) => {
        this.lastWords.hear(line);
        this.log(line);
      },
      // Not its start either: a secret that is cut in two would not be recognized.
      onTooLong: () => this.log(`(a line of more than ${MAX_LOG_LINE_BYTES} bytes is left out)`),
    });
  }

  private receive(line: string): void {
    try {
      const message = JSON.parse(line) as JSONRPCMessage;
      if ('jsonrpc' in message) return this.onmessage?.(message);
    } catch {
      // Many servers print a banner on stdout.
    }
    if (line.length <= MAX_LOG_LINE_BYTES) this.log(line);
  }

  private signal(signal: NodeJS.Signals): void {
    const pid = this.child?.pid;
    try {
      if (pid !== undefined) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, signal);
    } catch {
      // Nothing is left to signal.
    }
  }
}
