import type { JsonValue } from './json';
import { MASK } from './mask';
import { defineExtensionPoint, type Placement } from './plugin';

export interface Redacts {
  /**
   * Gives the text with `MASK` in place of each secret. It is called for every string of every
   * result, so keep it linear. `key` names the member that holds the string in a structured result.
   * If it throws, or returns anything but a string, the result is withheld.
   */
  redact(text: string, key?: string): string;
}

/** Masks a kind of secret that the built-in rules do not know. It runs after them. */
export const Redactor = defineExtensionPoint<Redacts, Placement>('redactor', ['redact']);

// Without its brackets, which YAML reads as a list and a model may therefore drop or quote.
const MASK_CORE = MASK.slice(1, -1);

/** The characters that encode it in base64 whatever surrounds it, at each of the three offsets. */
const MASK_IN_BASE64 = [0, 1, 2].map((skip) => {
  const wholeGroups = MASK.slice(skip, MASK.length - ((MASK.length - skip) % 3));
  return Buffer.from(wholeGroups).toString('base64');
});

const MASK_FORMS = [MASK_CORE, encodeURIComponent(MASK_CORE), ...MASK_IN_BASE64];

/** Whether writing these arguments would put a mask where a real value belongs. */
export function holdsMask(args: JsonValue): boolean {
  // Base64 is often wrapped over several lines.
  const text = JSON.stringify(args).replace(/\\[nr] */g, '');
  return MASK_FORMS.some((form) => text.includes(form));
}
