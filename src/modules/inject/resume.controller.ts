import { Post } from '@nestjs/common';
import { holdsScope } from '../../../libs/sdk';
import type { OpenQuestion } from '../approvals';
import {
  BadRequest,
  Exchange,
  Http,
  JsonBody,
  readJson,
  Scoped,
  Surface,
  unknownIsInvalid,
  validated,
} from '../http';
import type { SessionKey } from '../journal';
import { Pauses } from '../pauses';
import { TurnRunner } from '../sessions';
import { AckEffectsDto, FollowUpDto, ResumeDto } from './resume.dto';
import { senderOf } from './sender';
import { SoleQuestion } from './sole-question';
import { prefersAsync, TurnReplies } from './turn-replies';

const RESUMED = { done: 'resumed', failed: 'resume failed' };

/** The ways in which an operator moves a session on. */
@Surface('main')
export class ResumeController {
  constructor(
    private readonly turns: TurnRunner,
    private readonly pauses: Pauses,
    private readonly soleQuestion: SoleQuestion,
    private readonly replies: TurnReplies,
  ) {}

  /** An answer needs `approve`. A token will do with `operate`, which is what it took to pause. */
  @Post('resume')
  @Scoped('authenticated')
  async resume(@Http() http: Exchange): Promise<string> {
    const { caller } = http;
    if (!holdsScope(caller, 'operate')) http.demand('approve');
    const body = validated(ResumeDto, await readJson(http));
    const { session_id: session, token, response, ack_effects: ackEffects } = body;
    const question = body.interrupt_id || undefined;
    if (token ? session || question : !session) {
      throw new BadRequest('give either session_id and interrupt_id, or token');
    }
    if (ackEffects) http.demand('operate');

    if (session) {
      http.demand('approve');
      let answered: Pick<OpenQuestion, 'id' | 'message'> | undefined;
      const vet = (sole: OpenQuestion, key: SessionKey): Promise<void> => {
        answered = { id: sole.id, message: sole.message };
        return this.soleQuestion.vet(sole, key, response);
      };
      const receipt = await this.turns
        .answer({
          session,
          question,
          vet: question ? undefined : vet,
          response,
          ackEffects,
          caller,
          waits: !prefersAsync(http),
        })
        .catch(unknownIsInvalid);
      return this.replies.reply(http, receipt, RESUMED, { answered });
    }
    const resumed = await this.pauses
      .resume({ token: token!, response, ackEffects, caller })
      .catch(unknownIsInvalid);
    if (resumed.receipt) return this.replies.reply(http, resumed.receipt, RESUMED);
    return this.replies.accepted(http, resumed.session, RESUMED.done);
  }

  @Post('ack-effects')
  @Scoped('operate')
  async acknowledge(
    @Http() http: Exchange,
    @JsonBody(AckEffectsDto) { session_id: session, reason }: AckEffectsDto,
  ): Promise<string> {
    const receipt = await this.turns
      .acknowledge(session, http.caller, reason)
      .catch(unknownIsInvalid);
    // The acknowledgement stands, whatever becomes of the turn that it continues.
    return this.replies.reply(http, receipt, { done: 'acknowledged' });
  }

  @Post('follow-up')
  @Scoped('operate')
  async followUp(
    @Http() http: Exchange,
    @JsonBody(FollowUpDto) { session_id: session, message: input }: FollowUpDto,
  ): Promise<string> {
    const receipt = await this.turns
      .submit({ ...senderOf(http), session, input, followUp: true })
      .catch(unknownIsInvalid);
    return this.replies.reply(http, receipt, { done: 'accepted', failed: 'follow-up failed' });
  }
}
