import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { action } from './action';
import { registerClientCommands } from './commands';
import { checkMode, withHostFlags, type HostFlags } from './host-flags';
import { withGoSpellings } from './go-spellings';
import { refuseMistypedCommand } from './mistyped-command';

const USAGE_EXIT_CODE = 2;

export async function run(args: readonly string[]): Promise<void> {
  const program = buildProgram();
  try {
    await program.parseAsync(withGoSpellings(args, program), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : USAGE_EXIT_CODE;
  }
}

export function buildProgram(): Command {
  const program = new Command('mast')
    .description('Runs AI agents unattended. With no prompt and no command, starts the daemon.')
    .version(`mast ${packageVersion()}`, '--version')
    .exitOverride()
    .enablePositionalOptions()
    .helpCommand(true)
    .showHelpAfterError('(add --help for usage)');

  const sessions = program.command('sessions').description('inspect sessions, and answer them');
  registerClientCommands(program, sessions);

  return withHostFlags(program)
    .argument('[prompt...]', 'runs one turn, prints its output and exits')
    .passThroughOptions()
    .hook('preSubcommand', refuseFlagsBeforeCommand)
    .action(action((prompt: string[], flags: HostFlags) => runHost(program, prompt, flags)));
}

/** Nest is loaded only from here on, so that client commands start quickly. */
async function runHost(program: Command, prompt: string[], flags: HostFlags): Promise<void> {
  if (prompt[0] !== undefined) refuseMistypedCommand(program, prompt[0], flags);
  checkMode(program, prompt, flags);
  if (prompt.length === 0) return (await import('../daemon/serve.js')).serve(flags);
  return (await import('../daemon/one-shot.js')).runOneShot(prompt.join(' '), flags);
}

/** `mast --session-db=x sessions list` would otherwise list another store without a word. */
function refuseFlagsBeforeCommand(program: Command, command: Command): void {
  const typed = program.options.find(
    (option) => program.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (typed) program.error(`error: put ${typed.long} after the command "${command.name()}"`);
}

function packageVersion(): string {
  const text = readFileSync(require.resolve('nestjs-mast/package.json'), 'utf8');
  return (JSON.parse(text) as { version: string }).version;
}
