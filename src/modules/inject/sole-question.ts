import { Injectable } from '@nestjs/common';
import { Clock, Refusal, type JsonValue } from '../../../libs/sdk';
import { QuestionStore, readVerdict, type OpenQuestion } from '../approvals';
import { Journal, type SessionKey } from '../journal';

/** For this long after a question follows another, an approval may have been meant for the other. */
const UNSEEN_MS = 60_000;

/** Decides whether an answer that names no question can be taken for the one that is open. */
@Injectable()
export class SoleQuestion {
  constructor(
    private readonly journal: Journal,
    private readonly questions: QuestionStore,
    private readonly clock: Clock,
  ) {}

  async vet(
    question: OpenQuestion,
    session: SessionKey,
    response: JsonValue | undefined,
  ): Promise<void> {
    if (question.kind === 'input' || this.clock.now() - question.raisedAt >= UNSEEN_MS) return;
    const isFirst = (await this.journal.read((sql) => this.questions.count(sql, session))) === 1;
    if (isFirst || readVerdict(question, response).verdict === 'reject') return;
    const problem =
      `session ${session.name} has only just moved on to another question: ${question.message} ` +
      `To approve this one, name it: --interrupt=${question.id} (interrupt_id over HTTP)`;
    throw new Refusal('conflict', 'question_is_new', problem);
  }
}
