import type { EventType } from '../../../libs/sdk';

/** How each type of event is stored. A code is never changed or given to another type. */
export const EVENT_CODES = {
  'step.started': 1,
  'step.prompted': 2,
  'step.finished': 3,
  'step.failed': 4,
  'model.reserved': 5,
  'model.released': 6,
  'model.replied': 7,
  'tool.finished': 8,
  'question.raised': 9,
  'question.closed': 10,
  'changes.proposed': 11,
  'grant.voided': 12,
  'effect.started': 13,
  'effect.finished': 14,
  'effect.ambiguous': 15,
  'budget.charged': 16,
  'budget.tripped': 17,
  'watchdog.alerted': 18,
  'watchdog.halted': 19,
  'plugin.noted': 20,
  'turn.received': 21,
  'turn.started': 22,
  'turn.parked': 23,
  'turn.suspended': 24,
  'turn.ended': 25,
  'turn.cancelled': 26,
  'question.answered': 27,
  'effects.acknowledged': 28,
  'guardrails.reset': 29,
  'session.aborted': 30,
  'session.paused': 31,
  'session.unpaused': 32,
  'token.extended': 33,
  'session.interrupted': 34,
  'session.continued': 35,
} as const satisfies Record<EventType, number>;

const TYPES = new Map<number, EventType>(
  Object.entries(EVENT_CODES).map(([type, code]) => [code, type as EventType]),
);

/** Nothing, for a code that a newer release gave out. */
export function typeOfCode(code: number): EventType | undefined {
  return TYPES.get(code);
}

/** The codes as a list in SQL. */
export function codesOf(...types: EventType[]): string {
  return types.map((type) => EVENT_CODES[type]).join(', ');
}
