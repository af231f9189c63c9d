import type { ServerResponse } from 'node:http';
import { Cancellation } from '../host';

export interface Frame {
  event?: string;
  id?: string | number;
  /** Sent as JSON, which is always one line. */
  data: unknown;
}

/** A client that is this far behind is dropped, for a sender that cannot wait for it. */
const MOST_BUFFERED_BYTES = 8 * 1024 * 1024;
/** A client that has read nothing for this many heartbeats is dropped. */
const STALLED_BEATS = 8;
/** One for all streams, since a stack trace is costly and this one would say nothing. */
const CLOSED = new Error('the event stream has closed');

/** One open stream of server-sent events. What one pass of the event loop sends is one write. */
export class EventStream {
  /** Cancelled when the client hangs up or is dropped, and when the host stops. */
  readonly closed = new Cancellation();
  private room?: Promise<void>;
  private stalledBeats = 0;
  private unsent = '';
  private nextFlush?: NodeJS.Immediate;

  constructor(private readonly response: ServerResponse) {
    // Sends the headers, whether or not a frame comes in time to go with them.
    this.flushSoon();
    if (response.destroyed) this.end();
    response.once('close', () => this.end());
  }

  /** Resolves when the client has room for more, or has gone. It never rejects. */
  send({ event, id, data }: Frame): Promise<void> {
    const head = field('id', id) + field('event', event);
    return this.write(`${head}data: ${JSON.stringify(data)}\n\n`);
  }

  /** As `send`, for whole frames that a protocol's own SDK has encoded. */
  write(frames: string): Promise<void> {
    if (this.closed.reason) return Promise.resolve();
    this.unsent += frames;
    if (this.unsent.length < this.response.writableHighWaterMark) this.flushSoon();
    else this.flush();
    return this.room ?? Promise.resolve();
  }

  beat(): void {
    if (!this.room) void this.write(': keep-alive\n\n');
    else if (++this.stalledBeats >= STALLED_BEATS) this.drop();
  }

  end(): void {
    if (this.closed.reason) return;
    this.closed.cancel(CLOSED);
    this.response.end(this.takeUnsent());
  }

  /** Ends it without waiting for the client to take what is buffered. */
  drop(): void {
    this.end();
    this.response.destroy();
  }

  private flushSoon(): void {
    this.nextFlush ??= setImmediate(() => this.flush());
  }

  private flush(): void {
    const { response } = this;
    const frames = this.takeUnsent();
    if (response.writableLength > MOST_BUFFERED_BYTES) this.drop();
    else if (!response.write(frames)) this.room ??= this.untilRoom();
  }

  private takeUnsent(): string {
    const { unsent } = this;
    clearImmediate(this.nextFlush);
    this.nextFlush = undefined;
    this.unsent = '';
    return unsent;
  }

  private untilRoom(): Promise<void> {
    return new Promise((resolve) => {
      const detach = this.closed.onCancel(() => resolve());
      this.response.once('drain', () => {
        detach();
        this.room = undefined;
        this.stalledBeats = 0;
        resolve();
      });
    });
  }
}

function field(name: string, value: string | number | undefined): string {
  return value === undefined ? '' : `${name}: ${String(value).replace(/[\r\n]/g, ' ')}\n`;
}
