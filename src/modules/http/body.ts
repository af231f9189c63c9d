import type { IncomingMessage } from 'node:http';
import { setImmediate as nextLoop } from 'node:timers/promises';
import { createParamDecorator, type Type } from '@nestjs/common';
import getRawBody from 'raw-body';
import { isJsonObject, messageOf, nestsDeeperThan, type JsonValue } from '../../../libs/sdk';
import { Exchange } from './exchange';
import { BadRequest, HttpRefusal } from './failures';
import { opensDeeperThan } from './json-depth';
import { getMetadataStorage, Validator } from './validators';

const validator = new Validator();
const utf8 = new TextDecoder('utf-8', { fatal: true });

export const LARGE_BODY_BYTES = 256 * 1024;
let largeBodies = Promise.resolve();

/** Reads a stream that nothing has read yet. */
export async function readStream(request: IncomingMessage, limit: number): Promise<Buffer> {
  try {
    return await getRawBody(request, { limit, length: request.headers['content-length'] });
  } catch (error) {
    // Discarding the rest lets a client that is still sending read the refusal.
    request.resume();
    if ((error as getRawBody.RawBodyError).type === 'entity.too.large') throw tooLarge(limit);
    throw new BadRequest(`the body could not be read: ${messageOf(error)}`);
  }
}

/** The body as it was sent, for a signature. A host's application needs `rawBody: true`. */
export async function readBytes(http: Exchange, limit?: number): Promise<Buffer> {
  const bytes = await bytesIfKept(http, limit);
  if (bytes) return bytes;
  throw new Error('This route needs the raw body: create the application with `rawBody: true`.');
}

/** The body as JSON, whatever its `Content-Type`. An empty body gives `undefined`. */
export async function readJson(http: Exchange, limit?: number): Promise<JsonValue | undefined> {
  const bytes = await bytesIfKept(http, limit);
  const { body } = http.platformRequest;
  const { jsonDepth } = http.limits;
  // One in each pass of the event loop: a burst of them, parsed and committed together, would fill
  // the heap and keep probes and verdicts waiting.
  if (bytes && bytes.length > LARGE_BODY_BYTES) await (largeBodies = largeBodies.then(nextLoop));
  if (bytes) return parseJson(bytes, jsonDepth);
  if (typeof body === 'string') return parseJson(Buffer.from(body), jsonDepth);
  if (http.mediaType === 'application/x-www-form-urlencoded') {
    throw new HttpRefusal(415, 'unsupported_media_type', 'Content-Type must be application/json');
  }
  if (nestsDeeperThan(body, jsonDepth)) throw tooDeep(jsonDepth);
  return body as JsonValue | undefined;
}

export function parseJson(bytes: Uint8Array, depth: number): JsonValue | undefined {
  if (opensDeeperThan(bytes, depth)) throw tooDeep(depth);
  try {
    const text = utf8.decode(bytes);
    return text.trim() === '' ? undefined : (JSON.parse(text) as JsonValue);
  } catch (error) {
    throw new BadRequest(`the body is not valid JSON: ${messageOf(error)}`);
  }
}

/** Copies the fields that the class validates, and no others. `null` counts as absent. */
export function validated<Dto extends object>(type: Type<Dto>, body: unknown = {}): Dto {
  if (!isJsonObject(body)) throw new BadRequest('the body must be a JSON object');
  const dto = new type();
  const fields = fieldsOf(type);
  for (const [key, value] of Object.entries(body)) {
    const field = fields.get(key.toLowerCase());
    if (field !== undefined && value !== null) Reflect.set(dto, field, value);
  }
  const problems = validator
    .validateSync(dto, { stopAtFirstError: true })
    .flatMap(({ constraints }) => Object.values(constraints ?? {}));
  if (problems.length > 0) throw new BadRequest(problems.join('; '));
  return dto;
}

const jsonBody = createParamDecorator(async ({ type }: { type?: Type<object> }, context) => {
  const body = await readJson(Exchange.of(context));
  return type ? validated(type, body) : body;
});

/** The JSON body, checked against a class-validator class if one is given. Global pipes skip it. */
export const JsonBody = (type?: Type<object>): ParameterDecorator => jsonBody({ type });

const fieldsByType = new Map<Type, Map<string, string>>();

/** By lower-case name, since clients of the Go daemon may write a field in any case. */
function fieldsOf(type: Type): Map<string, string> {
  let fields = fieldsByType.get(type);
  if (!fields) {
    const rules = getMetadataStorage().getTargetValidationMetadatas(type, '', true, false);
    fields = new Map(rules.map(({ propertyName }) => [propertyName.toLowerCase(), propertyName]));
    fieldsByType.set(type, fields);
  }
  return fields;
}

/** Gives nothing if a host's body parser has read the bytes and kept only its result. */
async function bytesIfKept(
  http: Exchange,
  limit = http.limits.requestBodyBytes,
): Promise<Buffer | undefined> {
  const { request, platformRequest } = http;
  if (request.readable && !request.readableDidRead) {
    platformRequest.rawBody = await readStream(request, limit);
  }
  const size = bodySizeOf(http);
  if (size > limit) throw tooLarge(limit);
  return platformRequest.rawBody ?? (size === 0 ? Buffer.alloc(0) : undefined);
}

/** Not a number, if a host's parser has read a body that came in chunks. */
export function bodySizeOf({ request, platformRequest }: Exchange): number {
  return platformRequest.rawBody?.length ?? Number(request.headers['content-length']);
}

function tooLarge(limit: number): HttpRefusal {
  return new HttpRefusal(413, 'body_too_large', `the request body is over ${limit} bytes`);
}

function tooDeep(limit: number): BadRequest {
  return new BadRequest(`the JSON is nested more than ${limit} deep`);
}
