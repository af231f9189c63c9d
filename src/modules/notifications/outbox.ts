import { Injectable } from '@nestjs/common';
import type { EventType, JournalEvent, NotificationType, Question } from '../../../libs/sdk';
import { codesOf, Journal, type SessionKey, type Transaction } from '../journal';
import { isResolution } from './alert-resolution';
import { Channels, type Route } from './channels';
import { DeliveryStore } from './delivery.store';
import { Withdrawals } from './withdrawals';

interface Cause<Type extends EventType = EventType> {
  event: JournalEvent<Type>;
  session: SessionKey;
  tx: Transaction;
  routes: readonly Route[];
}

/** Writes a delivery for each channel in the same transaction as the event that causes it. */
@Injectable()
export class NotificationOutbox {
  private listener?: (route: Route) => void;

  constructor(
    journal: Journal,
    channels: Channels,
    withdrawals: Withdrawals,
    private readonly deliveries: DeliveryStore,
  ) {
    const on =
      <Type extends EventType>(write: (cause: Cause<Type>) => Promise<void> | undefined) =>
      (event: JournalEvent<Type>, session: SessionKey, tx: Transaction) => {
        const routes = channels.of(session.workload);
        return routes && write({ event, session, tx, routes });
      };
    const raised = on<'question.raised'>((it) => this.raised(it, it.event.data.question));

    journal.register([], {
      // In one projection, since two would overlap, and a withdrawal must find every delivery.
      'question.raised': (event, session, tx) => {
        const withdraw = (): Promise<void> | undefined =>
          withdrawals.ifResolved(tx, session, event.data.question);
        return raised(event, session, tx)?.then(withdraw) ?? withdraw();
      },
      'question.answered': on<'question.answered'>((it) =>
        this.settled(it, it.event.data.question),
      ),
      'question.closed': on<'question.closed'>((it) => this.closed(it)),
      'turn.ended': on<'turn.ended'>((it) => this.ended(it)),
      'session.aborted': on<'session.aborted'>((it) => this.settleLeftOpen(it)),
      'session.interrupted': on<'session.interrupted'>((it) =>
        it.event.data.setAside ? this.add(it, 'failed') : undefined,
      ),
      'budget.tripped': on<'budget.tripped'>((it) => this.add(it, 'budget_tripped')),
      'watchdog.halted': on<'watchdog.halted'>((it) => this.add(it, 'watchdog_halted')),
      'effect.ambiguous': on<'effect.ambiguous'>((it) => this.add(it, 'ambiguous_effect')),
      'plugin.noted': on<'plugin.noted'>((it) =>
        isResolution(it.event.data) ? this.add(it, 'alert_resolved') : undefined,
      ),
    });
  }

  /** Hears, after the commit, that a channel has something to send. */
  onAdded(listener: (route: Route) => void): void {
    this.listener = listener;
  }

  private async raised(cause: Cause, question: Question): Promise<void> {
    // A pause with a timer waits for nobody.
    if (question.kind === 'input' && question.pause?.resumeAt !== undefined) return;
    await this.add(cause, 'approval_needed', question.id);
    const routes = cause.routes.filter(({ reminders }) => reminders > 0);
    await this.add({ ...cause, routes }, 'reminder', question.id);
  }

  private async closed(cause: Cause<'question.closed'>): Promise<void> {
    const { question, reason } = cause.event.data;
    // Nobody is woken for a question that was withdrawn before they heard of it.
    const unasked =
      reason === 'withdrawn'
        ? await this.deliveries.dropUnasked(cause.tx.sql, cause.session, question)
        : [];
    const routes = cause.routes.filter(({ key }) => !unasked.includes(key));
    await this.settled({ ...cause, routes }, question);
  }

  private async settled(cause: Cause, question: string): Promise<void> {
    await this.deliveries.dropReminders(cause.tx.sql, cause.session, question);
    await this.add(cause, 'question_settled', question);
  }

  private async ended(cause: Cause<'turn.ended'>): Promise<void> {
    const { outcome, error } = cause.event.data;
    if (error?.code !== 'session_aborted') await this.settleLeftOpen(cause);
    if (outcome === 'completed') await this.add(cause, 'finished');
    if (outcome === 'failed') await this.add(cause, 'failed');
  }

  /** The end of a turn closes its open questions with no event for each. */
  private async settleLeftOpen(cause: Cause): Promise<void> {
    const { event, session, tx } = cause;
    const questions = await tx.sql.all<{ id: string }>(
      `SELECT q.id FROM mast_questions q
       WHERE q.session_id = ? AND q.status = 'turn_ended' AND NOT EXISTS (
         SELECT 1 FROM mast_events e
         WHERE e.session_id = q.session_id AND e.seq > q.seq AND e.seq < ?
           AND e.type = ${codesOf('turn.ended')})
       ORDER BY q.seq`,
      [session.id, event.seq],
    );
    for (const { id } of questions) await this.settled(cause, id);
  }

  private async add(
    { event, session, tx, routes }: Cause,
    type: NotificationType,
    question: string | null = null,
  ): Promise<void> {
    const reminder = type === 'reminder' ? 1 : 0;
    for (const route of routes) {
      if (!route.events.has(type)) continue;
      await this.deliveries.add(tx.sql, {
        channel: route.key,
        session_id: session.id,
        seq: event.seq,
        type,
        question,
        reminder,
        due_at: event.at + reminder * route.remindAfterMs,
      });
      tx.afterCommit(() => this.listener?.(route));
    }
  }
}
