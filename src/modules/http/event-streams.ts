import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { ConfigProblem, Environment, parseDuration, Refusal } from '../../../libs/sdk';
import { HostLifecycle } from '../sessions';
import { EventStream } from './event-stream';
import type { Exchange } from './exchange';

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  'x-accel-buffering': 'no',
};

/** How long the stream of a turn that ended with the drain has for its last frames. */
const LAST_FRAMES_MS = 2000;

export interface StreamOptions {
  /** The stream ends by itself when its turn does, so a drain gives it a moment to. */
  endsWithTurn?: boolean;
}

/** Server-sent events for every surface: headers, heartbeats, back-pressure and shutdown. */
@Injectable()
export class EventStreams implements OnModuleDestroy {
  private readonly open = new Map<EventStream, StreamOptions>();
  private readonly heartbeatMs: number;
  private heartbeat?: NodeJS.Timeout;
  private stopped = false;

  constructor(
    private readonly lifecycle: HostLifecycle,
    environment: Environment,
  ) {
    const text = environment.get('MAST_SSE_HEARTBEAT') ?? '15s';
    this.heartbeatMs = parseDuration(text) ?? 0;
    if (this.heartbeatMs < 1 || this.heartbeatMs > 3_600_000) {
      const problem = `MAST_SSE_HEARTBEAT must be a duration from 1ms to 1h, not "${text}".`;
      throw new ConfigProblem('heartbeat_invalid', problem);
    }
  }

  /** Return this from the route. The stream ends when `produce` does. */
  async serve(
    http: Exchange,
    produce: (stream: EventStream) => Promise<unknown>,
    options: StreamOptions = {},
  ): Promise<void> {
    if (this.stopped) throw new Refusal('unavailable', 'draining', 'the daemon is shutting down');
    const stream = new EventStream(http.takeOver(HEADERS));
    if (http.request.method === 'HEAD') return stream.end();
    this.open.set(stream, options);
    this.heartbeat ??= setInterval(() => this.beat(), this.heartbeatMs).unref();
    try {
      await produce(stream);
    } catch (error) {
      if (!stream.closed.reason) throw error;
    } finally {
      this.open.delete(stream);
      stream.end();
    }
  }

  /** Watchers see the drain through, and are let go before the store closes. */
  async onModuleDestroy(): Promise<void> {
    if (this.open.size > 0) await this.lifecycle.drain();
    this.stopped = true;
    clearInterval(this.heartbeat);
    const lastFrames = [...this.open]
      .filter(([, { endsWithTurn }]) => endsWithTurn)
      .map(([{ closed }]) => new Promise((resolve) => closed.onCancel(resolve)));
    await Promise.race([Promise.all(lastFrames), sleep(LAST_FRAMES_MS, null, { ref: false })]);
    for (const stream of this.open.keys()) stream.end();
  }

  private beat(): void {
    for (const stream of this.open.keys()) stream.beat();
  }
}
