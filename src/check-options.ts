import { ConfigError, isJsonObject, Limits } from '../libs/sdk';
import { Findings, quote, suggestion } from './modules/bundles';
import type { MastOptions } from './modules/host';

/** What a value must be, in words and as a test. */
export type Rule = [demand: string, holds: (value: unknown) => boolean];
type Rules = Readonly<Record<string, Rule>>;

export const LIST: Rule = ['a list', Array.isArray];
export const OBJECT: Rule = ['an object', isJsonObject];
const TEXT: Rule = ['text', (value) => typeof value === 'string'];
const FLAG: Rule = ['true or false', (value) => typeof value === 'boolean'];
const SPAN: Rule = ['a number of milliseconds', (value) => typeof value === 'number' && value >= 0];
const POSITIVE: Rule = ['a number above 0', (value) => typeof value === 'number' && value > 0];

const OPTIONS: Record<keyof MastOptions, Rule> = {
  workloads: LIST,
  dispatch: TEXT,
  defaultDispatch: TEXT,
  model: TEXT,
  provider: TEXT,
  defaultTier: oneOf('small', 'mid', 'frontier'),
  modelsFile: TEXT,
  store: TEXT,
  storeDriver: oneOf('sqlite', 'postgres'),
  watchdog: oneOf('warn', 'feedback', 'enforce'),
  autoResume: FLAG,
  autoResumeWindowMs: SPAN,
  schedules: FLAG,
  retentionMs: SPAN,
  checkOnly: FLAG,
  rehearsal: FLAG,
  limits: OBJECT,
  env: OBJECT,
  cwd: TEXT,
  clock: OBJECT,
  logger: OBJECT,
};

const LIMITS: Rules = Object.fromEntries(Object.keys(new Limits()).map((key) => [key, POSITIVE]));

/** Gives the host's own options. Those in `extra` are the caller's: checked too, and left out. */
export function checkedOptions(options: MastOptions, extra: Rules = {}): MastOptions {
  checkKeys('option', options, { ...OPTIONS, ...extra });
  checkKeys('limit', options.limits ?? {}, LIMITS);
  return Object.fromEntries(Object.entries(options).filter(([key]) => !(key in extra)));
}

/** No value is repeated in a message, since a misplaced one may be a credential. */
function checkKeys(noun: string, given: unknown, rules: Rules): void {
  const findings = new Findings();
  const refuse = (problem: string): void => findings.refuse(undefined, 'invalid_option', problem);
  const known = Object.keys(rules);
  if (!isJsonObject(given)) refuse(`mast's ${noun}s must be an object.`);
  else {
    for (const [key, value] of Object.entries(given)) {
      const rule = known.includes(key) && rules[key];
      if (!rule) refuse(`mast has no ${noun} ${quote(key)}. ${suggestion(key, known)}`);
      else if (value !== undefined && !rule[1](value)) {
        refuse(`mast's ${noun} ${quote(key)} must be ${rule[0]}.`);
      }
    }
  }
  if (findings.problems.length > 0) throw new ConfigError(findings.problems);
}

function oneOf(...choices: unknown[]): Rule {
  return [`one of ${choices.join(', ')}`, (value) => choices.includes(value)];
}
