import { Injectable } from '@nestjs/common';
import { EventType, PROTOCOL_VERSION, type Event } from '@ag-ui/core';
import { EventEncoder } from '@ag-ui/encoder';
import { HostLogger, messageOf, Refusal } from '../../../libs/sdk';
import { LiveText } from '../agent';
import { Cancellation } from '../host';
import { EventStreams } from '../http';
import { Journal } from '../journal';
import { endingOf, runError, type Ending } from './run-ending';
import { RunStarter, type Run, type Started } from './run-starter';
import { RunView } from './run-view';
import { TextBacklog } from './text-backlog';
import { TurnWaits } from './turn-waits';

const HOLDS = ['session_aborted', 'session_paused', 'watchdog_halt'];
const PAGE = 256;
const SETTLED = new Error('the turn has settled');

/** Starts a run and streams it, at the client's pace. The turn never waits for the client. */
@Injectable()
export class RunStreamer {
  // With no `accept`, since `*/*` would make it choose protobuf.
  private readonly encoder = new EventEncoder();

  constructor(
    private readonly starter: RunStarter,
    private readonly streams: EventStreams,
    private readonly journal: Journal,
    private readonly waits: TurnWaits,
    private readonly live: LiveText,
    private readonly logger: HostLogger,
  ) {}

  /** Gives nothing if the client left first. A refusal is thrown before the stream opens. */
  async serve(run: Run): Promise<Ending['outcome'] | undefined> {
    const backlog = new TextBacklog();
    const stopListening = this.live.listen(run.session.name, (delta) => backlog.add(delta));
    let ending: Ending | undefined;
    try {
      const started = await this.starter.start(run).catch(asEnding);
      await this.streams.serve(
        run.http,
        async (stream) => {
          const send = (events: readonly Event[]): Promise<void> =>
            stream.write(events.map((event) => this.encoder.encodeSSE(event)).join(''));
          // Not awaited, so that the view hears every commit from here on.
          void send(openingOf(run));
          if ('event' in started) ending = started;
          else {
            const view = new RunView(started, run.request.messages, backlog, send);
            ending = await this.follow(run, started, view, stream.closed);
          }
          if (ending) await send([ending.event]);
        },
        { endsWithTurn: true },
      );
    } finally {
      stopListening();
    }
    return ending?.outcome;
  }

  private async follow(
    run: Run,
    started: Started,
    view: RunView,
    closed: Cancellation,
  ): Promise<Ending | undefined> {
    const { row, after } = started;
    const stop = new Cancellation();
    const stopFollowing = (): void => stop.cancel(SETTLED);
    const settled = this.waits.settled(started, closed);
    settled.then(stopFollowing, stopFollowing);
    const unwatch = this.journal.feed.watch(row, (events) => view.noteStored(events));
    try {
      for await (const events of this.journal.feed.follow(row, after, stop)) {
        await view.show(events);
        if (view.ended) break;
      }
      const result = await settled;
      // A slow client is still behind when the turn settles.
      for (let more = true; more && !view.ended && !closed.reason;) {
        const rest = await this.journal.events(row, { after: view.cursor, limit: PAGE });
        await view.show(rest);
        more = rest.length === PAGE;
      }
      return closed.reason ? undefined : endingOf(run, result, view.transcriber);
    } catch (error) {
      if (error === closed.reason) return undefined;
      this.logger.error({ session: row.name, error: messageOf(error) }, 'AG-UI run failed');
      return runError('internal', 'internal error');
    } finally {
      unwatch();
      await view.close();
    }
  }
}

function openingOf({ request }: Run): Event[] {
  const { threadId, runId, parentRunId } = request;
  const snapshot: unknown = request.state;
  const opening: Event[] = [
    {
      type: EventType.RUN_STARTED,
      threadId,
      runId,
      parentRunId,
      protocolVersion: PROTOCOL_VERSION,
    },
  ];
  if (snapshot !== undefined) opening.push({ type: EventType.STATE_SNAPSHOT, snapshot });
  return opening;
}

/** A session that takes no turns is told of in the stream, where a chat app can show it. */
function asEnding(error: unknown): Ending {
  if (error instanceof Refusal && HOLDS.includes(error.code))
    return runError('aborted', error.message);
  throw error;
}
