import { Injectable } from '@nestjs/common';
import {
  fold,
  isApproved,
  isOpen,
  questionsView,
  type AlertResolution,
  type JournalEvent,
  type Question,
} from '../../../libs/sdk';
import { codesOf, Journal, selectEvents, type SessionKey, type Transaction } from '../journal';
import { keyOfSession, SessionStore } from '../sessions';
import { isResolution, resolutionEvent } from './alert-resolution';

export const INCIDENT_PREFIX = 'alert-';

/**
 * Takes back an incident's questions once its alert has resolved. It is not with the routes, since a
 * replica that has no listener may run the turn.
 */
@Injectable()
export class Withdrawals {
  constructor(
    private readonly journal: Journal,
    private readonly sessions: SessionStore,
  ) {}

  /** For a turn that was still investigating when its alert resolved. A later follow-up may ask. */
  ifResolved(tx: Transaction, session: SessionKey, question: Question): Promise<void> | undefined {
    const concerned = session.name.startsWith(INCIDENT_PREFIX) && asksSomebody(question);
    return concerned ? this.withdrawIfResolved(tx, session, question) : undefined;
  }

  async resolve(tx: Transaction, name: string): Promise<AlertResolution | undefined> {
    const row = await this.sessions.find(tx.sql, name);
    if (!row) return undefined;
    const session = keyOfSession(row);
    // This takes the lock that appends take, so a verdict falls wholly before or wholly after.
    const lock = 'UPDATE mast_sessions SET last_seq = last_seq WHERE id = ?';
    if ((await tx.sql.run(lock, [session.id])) === 0) return undefined;
    const asked = [...fold(questionsView, await selectEvents(tx.sql, session.id)).byId.values()];

    const open = asked.filter((each) => isOpen(each) && asksSomebody(each.question));
    const resolution = {
      withdrawn: open.map(({ question }) => question.id),
      approved: asked.filter(isApproved).map(({ question }) => question.id),
    };
    const closings = open.map(({ question }) => this.withdrawal(question));
    await tx.append(session, [...closings, this.journal.stamp(resolutionEvent(resolution))]);
    return resolution;
  }

  private async withdrawIfResolved(
    tx: Transaction,
    session: SessionKey,
    question: Question,
  ): Promise<void> {
    const notes = await tx.sql.all<{ data: string }>(
      `SELECT e.data FROM mast_events e JOIN mast_sessions s ON s.id = e.session_id
       WHERE e.session_id = ? AND e.seq > ? AND e.type = ${codesOf('plugin.noted')}
         AND s.aborted IS NULL`,
      [session.id, question.turn],
    );
    if (notes.some(({ data }) => isResolution(JSON.parse(data) as { plugin: string }))) {
      await tx.append(session, [this.withdrawal(question)]);
    }
  }

  private withdrawal({ id: question }: Question): JournalEvent {
    const data = { question, reason: 'withdrawn', detail: 'the alert resolved' } as const;
    return this.journal.stamp({ type: 'question.closed', data });
  }
}

/** A turn that paused itself, say to check on its fix, is left to wake. */
function asksSomebody(question: Question): boolean {
  return question.kind !== 'input' || !question.pause;
}
