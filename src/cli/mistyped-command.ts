import type { Command } from 'commander';
import { distance } from 'fastest-levenshtein';
import { UsageError } from './action';
import type { HostFlags } from './host-flags';

const MOST_SLIPS = 2;
const WORDS_FOR_STARTING = ['start', 'serve', 'daemon'];

/**
 * Words that are no command are a prompt, so `mast approve incident-a1` would be echoed and exit
 * with 0, having approved nothing. Someone who names a model or a task does mean a prompt.
 */
export function refuseMistypedCommand(program: Command, word: string, flags: HostFlags): void {
  if (flags.model ?? flags.provider ?? flags.task) return;
  const meant = commandMeantBy(word.toLowerCase(), program);
  if (meant === undefined) return;
  throw new UsageError(`there is no command "${word}". Did you mean "mast ${meant}"?`, {
    hint: 'To send these words as a prompt, name a model with --model.',
  });
}

function commandMeantBy(word: string, program: Command): string | undefined {
  if (WORDS_FOR_STARTING.includes(word)) return '--workload=<folder>';
  const group = program.commands.find(({ commands }) =>
    commands.some((command) => command.name() === word),
  );
  if (group) return `${group.name()} ${word}`;
  // The first letter keeps short words such as "top" from passing for a slip.
  return program.commands
    .map((command) => command.name())
    .find((name) => name[0] === word[0] && distance(name, word) <= MOST_SLIPS);
}
