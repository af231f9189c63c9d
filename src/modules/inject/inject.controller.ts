import { randomBytes } from 'node:crypto';
import { Param, Post } from '@nestjs/common';
import { Environment, isJsonObject, type JsonValue } from '../../../libs/sdk';
import { BadRequest, Exchange, Http, readJson, Scoped, Surface } from '../http';
import { Workloads } from '../roster';
import { TurnRunner } from '../sessions';
import { senderOf } from './sender';
import { prefersAsync, TurnReplies } from './turn-replies';

@Surface('main')
export class InjectController {
  constructor(
    private readonly turns: TurnRunner,
    private readonly workloads: Workloads,
    private readonly replies: TurnReplies,
    private readonly environment: Environment,
  ) {}

  @Post('inject')
  @Scoped('inject')
  injectFirst(@Http() http: Exchange): Promise<string> {
    return this.inject(http, this.workloads.first.roster.workload.name);
  }

  @Post('workloads/:workload/inject')
  @Scoped('inject')
  async inject(@Http() http: Exchange, @Param('workload') workload: string): Promise<string> {
    const payload = await readJson(http);
    if (!isJsonObject(payload)) throw new BadRequest('the body must be a JSON object');
    const receipt = await this.turns.submit({
      workload,
      session: `incident-${this.environment.scrub(uidOf(payload.uid))}`,
      ifTaken: 'rename',
      input: `INJECT ${textAsSent(http) ?? JSON.stringify(payload)}`,
      waits: !prefersAsync(http),
      ...senderOf(http),
    });
    // The reply may wait for a long turn, which has its own copy.
    http.platformRequest.rawBody = undefined;
    return this.replies.reply(http, receipt, { done: 'accepted', failed: 'dispatch failed' });
  }
}

function uidOf(uid: JsonValue | undefined): string {
  if (uid === undefined || uid === null || uid === '') return randomBytes(8).toString('hex');
  if (typeof uid !== 'string') throw new BadRequest('uid must be a string');
  return uid;
}

/** Writing the parsed value out again would round a 64-bit id. */
function textAsSent({ platformRequest }: Exchange): string | undefined {
  return platformRequest.rawBody?.toString().trim();
}
