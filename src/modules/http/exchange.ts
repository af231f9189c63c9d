import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { holdsScope, Refusal, type Limits, type Principal } from '../../../libs/sdk';
import { isLoopback, type Credentials } from '../auth';
import { Cancellation } from '../host';

/** What Fastify's and Express's requests have in common. Express's is Node's own. */
export interface PlatformRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  raw?: IncomingMessage;
  body?: unknown;
  rawBody?: Buffer;
  user?: unknown;
}

export interface PlatformResponse {
  raw?: ServerResponse;
  status(code: number): unknown;
  header(name: string, value: string): unknown;
  getHeaders(): Record<string, number | string | string[] | undefined>;
  send(body: string): unknown;
  hijack?(): unknown;
}

const READS = new Set(['GET', 'HEAD', 'OPTIONS']);

const exchanges = new WeakMap<PlatformRequest, Exchange>();

export function nodeResponse(response: PlatformResponse): ServerResponse {
  return response.raw ?? (response as unknown as ServerResponse);
}

/** Whether JSON is the client's first choice. Many send it beside a wildcard for any request. */
export function acceptsJson({ accept }: IncomingHttpHeaders): boolean {
  return accept !== undefined && /^\s*application\/json\s*(;|,|$)/i.test(accept);
}

/** One request and its response, the same on Fastify and on Express. */
export class Exchange {
  private principal?: Principal;

  private constructor(
    readonly platformRequest: PlatformRequest,
    readonly platformResponse: PlatformResponse,
    readonly limits: Limits,
  ) {}

  static begin(request: PlatformRequest, response: PlatformResponse, limits: Limits): Exchange {
    const exchange = new Exchange(request, response, limits);
    exchanges.set(request, exchange);
    return exchange;
  }

  static of(context: ExecutionContext): Exchange {
    const exchange = exchanges.get(context.getArgByIndex<PlatformRequest>(0));
    if (!exchange) throw new Error(`${context.getClass().name} needs @Surface().`);
    return exchange;
  }

  get request(): IncomingMessage {
    return this.platformRequest.raw ?? (this.platformRequest as unknown as IncomingMessage);
  }

  get response(): ServerResponse {
    return nodeResponse(this.platformResponse);
  }

  get caller(): Principal {
    if (!this.principal) throw new Error('A public route has no caller.');
    return this.principal;
  }

  get isWrite(): boolean {
    return !READS.has(this.platformRequest.method);
  }

  get peer(): Credentials['peer'] {
    const { remoteAddress, destroyed } = this.request.socket;
    // A TCP socket that has closed has no address either.
    if (remoteAddress === undefined) return destroyed ? 'remote' : 'unix';
    return isLoopback(remoteAddress) ? 'loopback' : 'remote';
  }

  get mediaType(): string | undefined {
    return this.header('content-type')?.split(';', 1)[0]?.trim().toLowerCase();
  }

  get acceptsJson(): boolean {
    return acceptsJson(this.platformRequest.headers);
  }

  /** Cancelled if the client hangs up before it has been answered. */
  hangUp(): Cancellation {
    const gone = new Cancellation();
    const cancel = (): void => gone.cancel(new Error('the client hung up'));
    const { response } = this;
    if (response.destroyed) cancel();
    response.on('close', () => response.writableEnded || cancel());
    return gone;
  }

  /** Begins a 200 whose body the caller writes. What the route then returns is not sent. */
  takeOver(headers: Record<string, string>): ServerResponse {
    const { platformResponse } = this;
    platformResponse.hijack?.();
    // Nest still replies when the route returns, and Fastify would log an error for each stream.
    platformResponse.send = () => platformResponse;
    return this.response.writeHead(200, { ...platformResponse.getHeaders(), ...headers });
  }

  admit(principal: Principal): void {
    this.principal = principal;
  }

  /** Refuses a caller who lacks the scope, which may be one of ours or one that a bundle names. */
  demand(scope: string): void {
    if (holdsScope(this.caller, scope)) return;
    const { scopeHint } = this.caller;
    const problem = `this credential lacks the scope "${scope}"${scopeHint ? `: ${scopeHint}` : ''}`;
    throw new Refusal('forbidden', 'missing_scope', problem);
  }

  /** By lower-case name. */
  header(name: string): string | undefined {
    const value = this.platformRequest.headers[name];
    return Array.isArray(value) ? value.join(', ') : value;
  }

  setHeader(name: string, value: string): void {
    this.platformResponse.header(name, value);
  }

  /** Return this from the route. */
  text(status: number, line: string): string {
    return this.content(status, 'text/plain; charset=utf-8', `${line}\n`);
  }

  /** Return this from the route. */
  json(status: number, value: unknown): string {
    return this.content(status, 'application/json; charset=utf-8', JSON.stringify(value));
  }

  /** Return this from the route. */
  content(status: number, type: string, body: string): string {
    this.platformResponse.status(status);
    this.setHeader('Content-Type', type);
    return body;
  }
}

export const Http = createParamDecorator((_: unknown, context) => Exchange.of(context));

/** The `Principal` who made the request. */
export const CurrentCaller = createParamDecorator(
  (_: unknown, context) => Exchange.of(context).caller,
);
