import { MASK, isJsonObject, type JsonObject, type JsonValue } from '../../../../libs/sdk';
import { CREDENTIAL_HINTS, maskCredentials } from './credential-patterns';
import { SECRET_DATA_KEYS, SECRET_KIND_HINT } from './secret-spans';
import { maskSecretsInJson } from './secrets-in-json';
import { maskSecretsInYaml } from './secrets-in-yaml';

/** How many times a manifest is unwrapped from a JSON string. Each time is another pass over it. */
const MAX_QUOTING = 4;
/** Each skips along the text, where one pattern for all of them would stop at every character. */
const HINTS = [SECRET_KIND_HINT, ...CREDENTIAL_HINTS];

/** False means that no rule can match this text, or any string in it if it is JSON. */
export function mayHoldSecret(text: string): boolean {
  return HINTS.some((hint) => hint.test(text));
}

export function redactText(text: string): string {
  return mayHoldSecret(text) ? maskCredentials(maskManifests(text, 0)) : text;
}

function maskManifests(text: string, quoting: number): string {
  if (!SECRET_KIND_HINT.test(text)) return text;
  if (quoting > MAX_QUOTING) return MASK;
  return maskSecretsInJson(maskSecretsInYaml(text), (inner) => maskManifests(inner, quoting + 1));
}

/** Masks the data of each Kubernetes Secret, and passes every other string through `clean`. */
export function redactJson(
  root: JsonValue,
  clean: (text: string, key?: string) => string,
): JsonValue {
  const visit = (value: JsonValue, key?: string, inSecretList = false): JsonValue => {
    if (typeof value === 'string') return clean(value, key);
    if (Array.isArray(value)) return value.map((item) => visit(item, key, inSecretList));
    if (!isJsonObject(value)) return value;

    // The API leaves `kind` off the items of a list.
    const isSecret = inSecretList || value.kind === 'Secret';
    return Object.fromEntries(
      Object.entries(value).map(([name, member]) => [
        clean(name),
        isSecret && SECRET_DATA_KEYS.has(name) && isJsonObject(member)
          ? maskValues(member)
          : visit(member, name, name === 'items' && value.kind === 'SecretList'),
      ]),
    );
  };
  return visit(root);
}

/** The keys stay: a missing one is a common cause of an incident. */
function maskValues(data: JsonObject): JsonObject {
  return Object.fromEntries(Object.keys(data).map((key) => [key, MASK]));
}
