import { Options, Post } from '@nestjs/common';
import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import {
  A2A_ERROR_CODE,
  A2AError,
  RequestMalformedError,
  toJsonRpcError,
  VersionNotSupportedError,
} from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler, ServerCallContext } from '@a2a-js/sdk/server';
import {
  HostLogger,
  isJsonObject,
  messageOf,
  type JsonObject,
  type JsonValue,
} from '../../../libs/sdk';
import { Cancellation } from '../host';
import {
  BadRequest,
  describeFailure,
  EventStreams,
  Exchange,
  Http,
  OpenBodies,
  Public,
  readJson,
  Scoped,
  Surface,
} from '../http';
import type { A2aCall } from './a2a-call';
import { VERSIONS } from './card.controller';
import { markFinal, withLegacyDefaults } from './legacy';
import { RequestHandler } from './request-handler';
import { TaskDriver } from './task-driver';
import { TaskReader } from './task-reader';

type RpcId = string | number | null;

interface RpcError {
  code: number;
  message: string;
  data?: unknown;
}

const TRY_LATER = -32000;
const HOLDS = ['session_paused', 'watchdog_halt'];
const METHOD_NAMES =
  'Names like SendMessage need the header A2A-Version: 1.0, and names like message/send are 0.3.';
const HUNG_UP = new Error('the caller has hung up');

/** Both versions of A2A's JSON-RPC binding, on one endpoint. */
@Surface('a2a')
export class RpcController {
  constructor(
    private readonly driver: TaskDriver,
    private readonly reader: TaskReader,
    private readonly streams: EventStreams,
    private readonly bodies: OpenBodies,
    private readonly logger: HostLogger,
  ) {}

  @Options('a2a')
  @Public()
  preflight(@Http() http: Exchange): string {
    return http.content(204, 'text/plain', '');
  }

  @Post('a2a')
  @Scoped('authenticated')
  async handle(@Http() http: Exchange): Promise<string | void> {
    const refuse = (id: RpcId, error: RpcError): string => http.json(200, envelope(id, error));
    let request: JsonValue | undefined;
    try {
      request = await readJson(http);
    } catch (error) {
      if (!(error instanceof BadRequest)) throw error;
      return refuse(null, { code: A2A_ERROR_CODE.PARSE_ERROR, message: error.message });
    }
    if (!isRpcRequest(request)) {
      const message = 'the body must be one JSON-RPC 2.0 request';
      return refuse(null, { code: A2A_ERROR_CODE.INVALID_REQUEST, message });
    }

    const id = request.id ?? null;
    try {
      this.bodies.hold(http);
      return await this.answer(http, request, id);
    } catch (error) {
      const failure = describeFailure(error);
      if (failure?.status === 401 || failure?.status === 403) throw error;
      const retryAfter = failure?.headers['Retry-After'];
      if (retryAfter) http.setHeader('Retry-After', retryAfter);
      return refuse(id, this.rpcErrorOf(error));
    }
  }

  private async answer(http: Exchange, request: JsonObject, id: RpcId): Promise<string | void> {
    const version = versionOf(http);
    http.setHeader('A2A-Version', version);
    const gone = new Cancellation();
    http.response.once('close', () => http.response.writableEnded || gone.cancel(HUNG_UP));
    const [, query] = http.platformRequest.url.split('?', 2);
    const skill = new URLSearchParams(query).get('skill') ?? undefined;
    const call: A2aCall = { http, legacy: version === '0.3', skill, gone };

    const handler = new RequestHandler(call, this.driver, this.reader);
    const context = new ServerCallContext({ requestedVersion: version });
    const outcome = await (call.legacy
      ? new LegacyJsonRpcTransportHandler(handler).handle(withLegacyDefaults(request), context)
      : new JsonRpcTransportHandler(handler).handle(request, context));
    if (handler.failure) throw handler.failure.error;
    if (Symbol.asyncIterator in outcome) return this.stream(call, outcome, id);

    // Our own errors are thrown above, so this is the SDK tripping over a value's type.
    const { error } = outcome as { error?: RpcError };
    if (error?.code === A2A_ERROR_CODE.INTERNAL_ERROR) {
      throw new RequestMalformedError('params do not have the form that the method takes');
    }
    if (error?.code === A2A_ERROR_CODE.METHOD_NOT_FOUND) {
      error.message = `A2A ${version} has no such method. ${METHOD_NAMES}`;
    }
    return http.json(200, outcome);
  }

  private async stream(
    call: A2aCall,
    frames: AsyncGenerator<unknown, void>,
    id: RpcId,
  ): Promise<void> {
    // Pulled before the headers go, so that a refusal is a plain reply.
    let next = await frames.next();
    await this.streams.serve(
      call.http,
      async (stream) => {
        stream.closed.onCancel((reason) => call.gone.cancel(reason));
        try {
          for (; !next.done; next = await frames.next()) {
            if (call.legacy) markFinal(next.value);
            await stream.send({ id: call.cursor, data: next.value });
          }
        } catch (error) {
          await stream.send({ event: 'error', data: envelope(id, this.rpcErrorOf(error)) });
        }
      },
      { endsWithTurn: true },
    );
  }

  private rpcErrorOf(error: unknown): RpcError {
    if (error instanceof A2AError) return toJsonRpcError(error);
    const failure = describeFailure(error);
    if (failure) {
      const passing = 'Retry-After' in failure.headers || HOLDS.includes(failure.code);
      return {
        code: passing ? TRY_LATER : A2A_ERROR_CODE.INVALID_PARAMS,
        message: failure.message,
      };
    }
    const stack = error instanceof Error ? error.stack : undefined;
    this.logger.error({ error: messageOf(error), stack }, 'A2A request failed');
    return { code: A2A_ERROR_CODE.INTERNAL_ERROR, message: 'internal error' };
  }
}

function envelope(id: RpcId, error: RpcError): object {
  return { jsonrpc: '2.0', id, error };
}

function isRpcRequest(body: unknown): body is JsonObject & { id?: RpcId } {
  if (!isJsonObject(body) || body.jsonrpc !== '2.0') return false;
  const { id = null, method } = body;
  const validId = id === null || typeof id === 'string' || Number.isInteger(id);
  return validId && typeof method === 'string' && method !== '';
}

/** A patch number plays no part, and no header means 0.3. */
function versionOf(http: Exchange): string {
  const version = (http.header('a2a-version') || '0.3').split('.', 2).join('.');
  if (VERSIONS.includes(version)) return version;
  throw new VersionNotSupportedError(`A2A-Version must be one of ${VERSIONS.join(', ')}`);
}
