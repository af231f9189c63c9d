import { Injectable } from '@nestjs/common';
import { formatDuration, HostLogger, type JournalEvent } from '../../../libs/sdk';
import { MastOptions } from '../host';
import { Journal, type SessionKey, type Transaction } from '../journal';
import { interruptionOf, type Interruption } from './interruption';
import { Outcomes, type OutcomeOf } from './outcomes';
import { MOST_STRIKES, Trials } from './trials';

const DEFAULT_WINDOW_MS = 3_600_000;

interface Objection {
  reason: string;
  outcome?: OutcomeOf<'autoresume'>;
}

/**
 * Decides whether a turn that was cut off may continue. It does so when the session is claimed, so
 * it serves a restart and a takeover alike.
 */
@Injectable()
export class AutoResume {
  constructor(
    private readonly options: MastOptions,
    private readonly journal: Journal,
    private readonly trials: Trials,
    private readonly outcomes: Outcomes,
    private readonly logger: HostLogger,
  ) {}

  /** False if the claim must start no run: the turn was set aside, or will be delivered again. */
  async allows(
    tx: Transaction,
    session: SessionKey,
    events: readonly JournalEvent[],
    deliveredAt: number,
  ): Promise<boolean> {
    const interruption = interruptionOf(events);
    if (!interruption) return true;
    const objection = this.objectionTo(session, interruption, deliveredAt);
    if (objection) {
      await this.setAside(tx, session, interruption, objection);
      return false;
    }
    const { strikes, asked, ambiguous } = interruption;
    if (!this.trials.begin(session, strikes)) return false;
    if (asked) return true;
    tx.afterCommit(() => {
      const outcome = ambiguous ? 'skipped_ambiguous' : 'resumed';
      this.outcomes.report('autoresume', session.workload, outcome);
      this.logger.info({ session: session.name, outcome, strikes }, 'auto-resume');
    });
    return true;
  }

  /** Call this when a delivery is over, whatever came of it. */
  release(session: SessionKey): void {
    this.trials.end(session);
  }

  private objectionTo(
    session: SessionKey,
    { at, strikes, asked }: Interruption,
    deliveredAt: number,
  ): Objection | undefined {
    const { autoResume = true, autoResumeWindowMs: windowMs = DEFAULT_WINDOW_MS } = this.options;
    if (strikes >= MOST_STRIKES) {
      const reason = `the host died ${strikes} times in a row while resuming it`;
      return { reason, outcome: 'skipped_loopbreak' };
    }
    if (asked || this.trials.hasWaited(session)) return undefined;
    if (!autoResume) return { reason: 'auto-resume is off' };
    if (windowMs === 0 || deliveredAt - at <= windowMs) return undefined;
    return { reason: `it is more than ${formatDuration(windowMs)} old`, outcome: 'skipped_stale' };
  }

  private async setAside(
    tx: Transaction,
    session: SessionKey,
    { reason: cause = 'the host died' }: Interruption,
    { reason: why, outcome }: Objection,
  ): Promise<void> {
    const reason = `${outcome === 'skipped_loopbreak' ? '' : `${cause}; `}set aside: ${why}`;
    await tx.append(session, [
      this.journal.stamp({ type: 'session.interrupted', data: { reason, setAside: true } }),
    ]);
    const row = await tx.sql.one<{ pending: number }>(
      'SELECT pending FROM mast_sessions WHERE id = ?',
      [session.id],
    );
    const superseded = outcome === 'skipped_stale' && row!.pending > 1;
    tx.afterCommit(() => {
      const counted = superseded ? 'skipped_superseded' : outcome;
      if (counted) this.outcomes.report('autoresume', session.workload, counted);
      this.logger.warn({ session: session.name, outcome: counted, reason }, 'session set aside');
    });
  }
}
