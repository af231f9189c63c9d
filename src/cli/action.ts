import type { Command } from 'commander';
import { failureOf, HostError, type HostErrorOptions } from '../../libs/sdk/errors';
import { headAndQuoted, printError } from './output';

/** The command was typed wrongly. It exits with 2. */
export class UsageError extends HostError {
  readonly code = 'usage';
}

/** The command could not do what was asked. It exits with 1. */
export class CommandError extends HostError {
  constructor(
    readonly code: string,
    message: string,
    options?: HostErrorOptions,
  ) {
    super(message, options);
  }
}

/** Wraps a command's handler, so that a failure is one `mast <command>: <cause>` message and an exit code. */
export function action<Args extends unknown[]>(
  handle: (...args: Args) => Promise<void> | void,
): (this: Command, ...args: Args) => Promise<void> {
  return async function (...args) {
    process.stdout.on('error', stopOnClosedPipe);
    try {
      await handle(...args);
    } catch (error) {
      const hint = error instanceof HostError && error.hint ? [`  ${error.hint}`] : [];
      const [first, ...rest] = linesOf(error);
      printError(`${pathOf(this)}: ${first}`, ...rest, ...hint);
      process.exitCode = error instanceof UsageError ? 2 : 1;
    }
  };
}

/** Only a list of problems, or an error from Node, Nest or a plugin, spans lines. */
function linesOf(error: unknown): string[] {
  const { code, message } = failureOf(error);
  if (code === 'invalid_configuration') return message.split('\n');
  const isFromCode = ['internal', 'start_failed', 'plugin_unusable'].includes(code);
  return isFromCode ? headAndQuoted(message) : [message];
}

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

/** `mast sessions list | head` is no failure. */
function stopOnClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') printError(`mast: cannot write the output: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
}
