import type { INestApplicationContext } from '@nestjs/common';
import type { JournalEvent, JsonValue, Question } from '../../../libs/sdk';
import { bootHost } from '../../boot-host';
import { pluginModules, type StandaloneOptions } from '../../create-mast';
import { silentLogger } from '../../modules/host';
import { IN_MEMORY } from '../../modules/journal';
import { Mast } from '../../modules/library';
import { compareRuns, summariseRun, type Comparison } from './compare-runs';
import { Recording } from './recording';
import { ReplayInterceptor } from './replay.interceptor';

/** The real host, in memory, whose tools and operators are played by the record. */
export class Rehearsal {
  private constructor(
    private readonly host: INestApplicationContext,
    private readonly recordings: Map<string, Recording>,
  ) {}

  static async start({
    imports,
    providers = [],
    ...options
  }: StandaloneOptions): Promise<Rehearsal> {
    const recordings = new Map<string, Recording>();
    const replay = { provide: ReplayInterceptor, useValue: new ReplayInterceptor(recordings) };
    const host = await bootHost(
      { logger: silentLogger, ...options, store: IN_MEMORY, rehearsal: true },
      pluginModules({ imports, providers: [...providers, replay] }),
    );
    return new Rehearsal(host, recordings);
  }

  async rerun(session: string, events: readonly JournalEvent[]): Promise<Comparison> {
    const recording = new Recording(events);
    this.recordings.set(session, recording);
    await this.play(session, recording);
    this.recordings.delete(session);

    const before = summariseRun(events, recording.writes);
    const after = summariseRun(await this.host.get(Mast).events(session), recording.writes);
    const gaps = [...new Set(recording.gaps)];
    return { session, before, after, changed: compareRuns(before, after), gaps };
  }

  close(): Promise<void> {
    return this.host.close();
  }

  private async play(session: string, recording: Recording): Promise<void> {
    const mast = this.host.get(Mast);
    for (const { input, by, followUp } of recording.messages) {
      let turn = await (followUp
        ? mast.ask(session, input, { by })
        : mast.run(input, { session, by }));
      for (let [question] = turn.questions; question; [question] = turn.questions) {
        const response = respond(recording, question);
        if (response === undefined) return;
        turn = await mast.resume(session, response, { question: question.id });
      }
      if (turn.outcome === 'parked' || turn.halted !== undefined) return;
    }
  }
}

/** A report that nobody ruled on is approved, to see what follows. Other input cannot be made up. */
function respond(recording: Recording, question: Question): JsonValue | undefined {
  const recorded = recording.answerTo(question);
  if (recorded !== undefined) return recorded;
  const isReport = question.kind === 'result';
  const then = isReport ? 'taken as approved' : 'the rerun stops here';
  const asks = isReport ? 'for a verdict on its report' : JSON.stringify(question.message);
  recording.gaps.push(`${question.author} asks ${asks} (${then})`);
  return isReport ? { approved: true } : undefined;
}
