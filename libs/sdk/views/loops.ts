import { posix } from 'node:path';
import { signatureOf } from '../call-text';
import type { WatchdogAlert } from '../events';
import type { JsonObject } from '../json';

const REPEATS = 5;
const CYCLE_LENGTHS = [2, 3, 4];
const CYCLE_ROUNDS = 3;

/** How many of the latest calls the detectors look at. */
export const LOOP_WINDOW = Math.max(REPEATS, ...CYCLE_LENGTHS.map((it) => it * CYCLE_ROUNDS));

const PATH_ARGUMENT = /path|file|dir|folder|^(target|source|destination|src|dst|cwd)$/i;

/** A call, reduced to what decides whether two are the same. */
export interface CallPrint {
  tool: string;
  /** The signature, with the paths taken out. */
  rest: string;
  paths: string[];
}

export function printOf(tool: string, args: JsonObject): CallPrint {
  const names = Object.keys(args).filter(
    (name) => typeof args[name] === 'string' && PATH_ARGUMENT.test(name),
  );
  if (names.length === 0) return { tool, rest: signatureOf(tool, args), paths: [] };
  const blanks = Object.fromEntries(names.map((name) => [name, '']));
  const paths = names
    .sort()
    .map((name) => posix.normalize(args[name] as string).replace(/(?<=.)\/$/, ''));
  return { tool, rest: signatureOf(tool, { ...args, ...blanks }), paths };
}

/** The loop that the last of these calls is part of, if there is one. */
export function loopIn(calls: readonly CallPrint[]): WatchdogAlert | undefined {
  const run = calls.slice(-REPEATS);
  if (run.length === REPEATS && run.every((a) => run.every((b) => same(a, b, endAlike)))) {
    return {
      signal: 'repeated-tool-call',
      severity: 'critical',
      advice: `${run[0]!.tool} was called ${REPEATS} times in a row with the same arguments. Use the result you have, try something else, or report what blocks you.`,
    };
  }
  const length = CYCLE_LENGTHS.find((it) => endsInCycle(calls, it));
  if (length === undefined) return undefined;
  const tools = calls.slice(-length).map(({ tool }) => tool);
  return {
    signal: 'alternating-tool-cycle',
    severity: 'critical',
    advice: `The same calls (${tools.join(', ')}) went round ${CYCLE_ROUNDS} times. Another round will tell you nothing new: change your approach, or report what you have.`,
  };
}

function endsInCycle(calls: readonly CallPrint[], length: number): boolean {
  if (calls.length < length * CYCLE_ROUNDS) return false;
  const rounds = calls.slice(-length * CYCLE_ROUNDS);
  return (
    rounds.every((call, at) => same(call, rounds[at % length]!)) &&
    !rounds.every((call) => same(call, rounds[0]!))
  );
}

function same(a: CallPrint, b: CallPrint, samePath = (x: string, y: string) => x === y): boolean {
  return a.rest === b.rest && a.paths.every((path, at) => samePath(path, b.paths[at]!));
}

/** A model that cannot find a file often tries it with more and with fewer parent folders. */
function endAlike(a: string, b: string): boolean {
  return `/${a}`.endsWith(`/${b}`) || `/${b}`.endsWith(`/${a}`);
}
