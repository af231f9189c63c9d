export type JsonValue = string | number | boolean | null | JsonValue[] | JsonObject;

export interface JsonObject {
  [key: string]: JsonValue;
}

export type JsonSchema = Readonly<Record<string, unknown>>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Compact JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: JsonValue): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = sortedEntries(value).map(
    ([key, member]) => `${JSON.stringify(key)}:${canonicalJson(member)}`,
  );
  return `{${members.join(',')}}`;
}

export function sortedEntries(value: JsonObject): [string, JsonValue][] {
  return Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
}

const knownJson = new WeakMap<object, string>();

/** A frozen copy of `value` as JSON gives it back. It cannot change, so its text is kept. */
export function frozenJson(value: unknown): JsonValue {
  const text = JSON.stringify(value) ?? 'null';
  const copy = deepFreeze(JSON.parse(text) as JsonValue);
  if (typeof copy === 'object' && copy !== null) knownJson.set(copy, text);
  return copy;
}

/** `JSON.stringify`, but the kept text of a `frozenJson` is used, in objects down to `depth`. */
export function jsonOf(value: unknown, depth = 0): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const known = knownJson.get(value);
  if (known !== undefined) return known;
  if (depth === 0 || Object.getPrototypeOf(value) !== Object.prototype)
    return JSON.stringify(value);
  let members = '';
  for (const [key, member] of Object.entries(value)) {
    // JSON has no text for a function or for undefined.
    const text = jsonOf(member, depth - 1) as string | undefined;
    if (text !== undefined) members += `${members && ','}${JSON.stringify(key)}:${text}`;
  }
  return `{${members}}`;
}

/** A string as it is, anything else as JSON. */
export function asText(value: JsonValue): string {
  return typeof value === 'string' ? value : jsonOf(value);
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) {
    for (const member of Object.values(value)) deepFreeze(member);
    Object.freeze(value);
  }
  return value;
}

/** Stops descending at the limit, so a hostile value cannot overflow the stack. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return limit === 0 || Object.values(value).some((member) => nestsDeeperThan(member, limit - 1));
}
