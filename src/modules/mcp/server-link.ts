import { setTimeout as sleep } from 'node:timers/promises';
import {
  ToolError,
  messageOf,
  type HostLogger,
  type JsonObject,
  type JsonValue,
  type McpServer,
} from '../../../libs/sdk';
import type { Connection } from './connection';
import { NoAnswerError, SessionLostError } from './failures';
import type { ServerSettings } from './server-settings';
import { keepUnchanged, readToolPages, type McpTool } from './tool-list';
import { outputOf, ranDespite } from './tool-output';
import { untilAborted } from './until-aborted';

/** For connecting with its retries, and for reading the whole list. `npx` may have to download. */
const SETUP_TIMEOUT_MS = 60_000;
const CONNECT_RETRY_DELAYS_MS = [100, 400];

export interface McpCallOptions {
  /** The only timeout that applies. */
  signal: AbortSignal;
  mutating: boolean;
  /** Sent as `_meta`. */
  meta?: JsonObject;
}

/** All that we hold for one server: its current connection, made on demand, and its tools. */
export class ServerLink {
  private readonly closing = new AbortController();
  private readonly connections = new Set<Connection>();
  private current?: Connection;
  private connecting?: Promise<Connection>;

  private tools?: readonly McpTool[];
  private toolsAreCurrent = false;
  private listing?: Promise<readonly McpTool[]>;

  constructor(
    private readonly server: McpServer,
    private readonly settings: ServerSettings,
    private readonly logger: HostLogger,
  ) {}

  async listTools(signal: AbortSignal): Promise<readonly McpTool[]> {
    if (this.tools && this.toolsAreCurrent && this.current?.usable && !this.listing) {
      return this.tools;
    }
    this.listing ??= this.refreshTools().finally(() => (this.listing = undefined));
    return untilAborted(this.listing, signal);
  }

  async callTool(name: string, args: JsonObject, options: McpCallOptions): Promise<JsonValue> {
    const params = { name, arguments: args, ...(options.meta && { _meta: options.meta }) };
    try {
      return outputOf(await this.request('tools/call', params, options));
    } catch (error) {
      if (!(options.mutating && error instanceof ToolError && ranDespite(error))) throw error;
      throw new NoAnswerError(`The tool ran, but its server withheld the result: ${error.message}`);
    }
  }

  async close(): Promise<void> {
    this.closing.abort(new ToolError('The host is shutting down.'));
    await Promise.allSettled([
      this.connecting,
      ...[...this.connections].map((connection) => connection.close()),
    ]);
  }

  /** Sends a second time only what the server never read, or what changes nothing. */
  private async request(
    method: string,
    params: JsonObject,
    { signal, mutating }: McpCallOptions,
  ): Promise<JsonObject> {
    for (let isRetry = false; ; isRetry = true) {
      const connection = this.current?.usable ? this.current : await this.connect(signal);
      try {
        return await connection.request(method, params, signal);
      } catch (error) {
        const harmless =
          error instanceof SessionLostError || (!mutating && error instanceof NoAnswerError);
        if (isRetry || !harmless) throw error;
      }
    }
  }

  /** Callers share one attempt, which none of their signals can stop. */
  private async connect(signal: AbortSignal): Promise<Connection> {
    this.connecting ??= this.openWithRetries().finally(() => (this.connecting = undefined));
    try {
      return await untilAborted(this.connecting, signal);
    } catch (cause) {
      if (cause instanceof ToolError) throw cause;
      const problem = `Nothing was sent to the MCP server "${this.server.name}": ${messageOf(cause)}`;
      throw new ToolError(problem, { cause });
    }
  }

  private async openWithRetries(): Promise<Connection> {
    const sdk = await import('./connection.js');
    const deadline = AbortSignal.timeout(SETUP_TIMEOUT_MS);
    for (let attempt = 0; ; attempt++) {
      this.closing.signal.throwIfAborted();
      const connection = new sdk.Connection(this.server, this.settings, this.logger);
      this.connections.add(connection);
      connection.onClosed = () => this.connections.delete(connection);
      connection.onToolsChanged = () => (this.toolsAreCurrent = false);
      try {
        await connection.open(deadline);
        if (this.current) this.toolsAreCurrent = false;
        return (this.current = connection);
      } catch (error) {
        const delay = CONNECT_RETRY_DELAYS_MS[attempt];
        if (delay === undefined || deadline.aborted) throw error;
        await sleep(delay, undefined, { signal: this.closing.signal });
      }
    }
  }

  private async refreshTools(): Promise<readonly McpTool[]> {
    const server = this.server.name;
    try {
      if (!this.current?.usable) await this.connect(this.closing.signal);
      // Set first, so that a change announced while we read is not forgotten.
      this.toolsAreCurrent = true;
      const options = { signal: AbortSignal.timeout(SETUP_TIMEOUT_MS), mutating: false };
      const { tools, complete } = await readToolPages((params) =>
        this.request('tools/list', params, options),
      );
      if (!complete) this.logger.warn({ server }, 'MCP tool list never ends: using what was read');
      return (this.tools = keepUnchanged(this.tools, tools));
    } catch (cause) {
      this.toolsAreCurrent = false;
      const problem = messageOf(cause);
      if (!this.tools) throw new ToolError(problem, { cause });
      // One server's outage should cost a specialist that server's tools, not its whole turn.
      this.logger.warn({ server, problem }, 'MCP server is unavailable: using its last tool list');
      return this.tools;
    }
  }
}
