import { isJsonObject } from './json';

/** Why the option `key` of a plugin is no JSON Schema. Zod's would pass for one that allows all. */
export function schemaFaults(key: string, schema: unknown): string[] {
  if (!isJsonObject(schema)) return [`needs a JSON Schema as its ${key}`];
  const isZod = [schema, ...Object.values(schema)].some(
    (part) => isJsonObject(part) && typeof part.safeParse === 'function',
  );
  return isZod ? [`has zod in its ${key}: convert it with z.toJSONSchema()`] : [];
}
