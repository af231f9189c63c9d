import { Injectable } from '@nestjs/common';
import {
  Clock,
  costOf,
  formatDuration,
  Limits,
  ModelError,
  ModelProvider,
  nestsDeeperThan,
  promptTokensOf,
  type AssistantPart,
  type ModelCall,
  type ModelReply,
  type ModelRequest,
  type ReplyPart,
  type Specialist,
  type Usage,
} from '../../../libs/sdk';
import type { Cancellation } from '../host';
import type { RunningSession } from '../journal';
import type { ResolvedModel } from '../models';
import type { Briefing } from './briefing';
import { checkedReply } from './checked-reply';
import { bytesOf, estimateTokens, measureKey, type Conversation } from './conversation';
import { LiveText } from './live-text';
import { ModelChain } from './model-chain';
import { stepsView, type Reply } from './steps-view';

/** An agent in the middle of a step. */
export interface Speaker {
  session: RunningSession;
  step: string;
  specialist: Specialist;
  stop: Cancellation;
  /** When the step, or its turn, runs out of time. */
  deadline: number;
  briefing: Briefing;
  conversation: Conversation;
}

/** Trimming starts at the first share of the window and goes down to the second, so caches last. */
const CROWDED = 0.85;
const ROOMY = 0.6;

/** Makes one attempt at a model call, and records its reply. */
@Injectable()
export class ModelAttempt {
  constructor(
    private readonly chain: ModelChain,
    private readonly live: LiveText,
    private readonly clock: Clock,
    private readonly limits: Limits,
  ) {}

  async make(speaker: Speaker, model: ResolvedModel): Promise<Reply> {
    const { session, step, specialist, briefing, conversation } = speaker;
    const attempt = session.nextAttempt();
    const measured = measureKey(model.id, briefing.digest);
    const size = fit(speaker, model, measured);
    const { system, tools, outputSchema, providerTools } = briefing.request;
    const request: ModelRequest = {
      system,
      tools,
      outputSchema,
      providerTools,
      model: model.id,
      messages: conversation.messagesFor(model.provider),
      maxOutputTokens: model.maxOutputTokens,
    };

    const began = this.clock.now();
    let billed: { usage: Usage; exact: boolean } | undefined;
    const reply = await this.chain.run(
      {
        callFor: (asked) => {
          const tokens = samePrompt(asked, request) ? size.bound : bytesOf(asked) + briefing.bytes;
          return callOf(speaker, model, attempt, asked, tokens);
        },
        send: async (sent) => {
          const given = await this.send(speaker, model, attempt, sent);
          const answer = checkedReply(given, ModelProvider.kind, model.provider);
          const usage = answer.usage ?? {
            inputTokens: size.estimate,
            outputTokens: Math.min(estimateTokens(answer.parts), sent.maxOutputTokens),
          };
          billed = { usage, exact: usage === answer.usage && samePrompt(sent, request) };
          return usage === answer.usage ? answer : { ...answer, usage };
        },
      },
      request,
    );

    // What was billed comes from the provider, whatever an interceptor made of the reply.
    const usage = billed?.usage ?? { inputTokens: 0, outputTokens: 0 };
    const data: Reply = {
      attempt,
      step,
      specialist: specialist.name,
      provider: model.provider,
      model: model.id,
      parts: this.identify(speaker, reply.parts),
      stop: reply.stop,
      stopDetail: reply.stopDetail,
      usage,
      costUsd: costOf(usage, model.price),
      ms: this.clock.now() - began,
      measured: billed?.exact && promptTokensOf(usage) > 0 ? briefing.digest : undefined,
      elided: conversation.elided || undefined,
      forgotten: conversation.forgotten || undefined,
    };
    session.record({ type: 'model.replied', data });
    return data;
  }

  private async send(
    { session, step, specialist, stop }: Speaker,
    model: ResolvedModel,
    attempt: string,
    request: ModelRequest,
  ): Promise<ModelReply> {
    // Everything that this request was built from, and its reservation, is stored first.
    await session.commit();
    session.waitingFor = `the model ${model.id}`;
    let offset = 0;
    const ms = this.limits.modelTimeoutMs;
    const late = (): Error =>
      new ModelError('model_unavailable', `no reply within ${formatDuration(ms)}`);
    return stop.within({ clock: this.clock, ms, late }, (call) =>
      call.race(
        model.instance.generate(
          request,
          call.signalling({
            origin: {
              session: session.id,
              workload: session.key.workload,
              specialist: specialist.name,
            },
            onText: (text: string) => {
              this.live.show(session.id, {
                attempt,
                step,
                specialist: specialist.name,
                text,
                offset,
              });
              offset += text.length;
            },
          }),
        ),
      ),
    );
  }

  /** Gives each call our own id and its tool's real name. */
  private identify({ session, briefing }: Speaker, parts: readonly ReplyPart[]): AssistantPart[] {
    let calls = session.view(stepsView).calls;
    const { jsonDepth } = this.limits;
    return parts.map((part) => {
      if (part.type !== 'tool_call') return part;
      const name = briefing.realNames.get(part.name) ?? part.name;
      const call = Object.assign({}, part, { id: `c${++calls}`, name });
      return nestsDeeperThan(part.args, jsonDepth)
        ? { ...call, args: {}, malformed: `The arguments nest more than ${jsonDepth} deep.` }
        : call;
    });
  }
}

function fit(
  { conversation, briefing }: Speaker,
  { contextWindow, maxOutputTokens }: ResolvedModel,
  measured: string,
): { bound: number; estimate: number } {
  const room = Math.max(contextWindow - maxOutputTokens, contextWindow / 2);
  const size = conversation.size(measured, briefing.bytes);
  const shrunk =
    size.estimate > room * CROWDED && conversation.shrinkBy(size.estimate - room * ROOMY);
  return shrunk ? conversation.size(measured, briefing.bytes) : size;
}

function samePrompt(a: ModelRequest, b: ModelRequest): boolean {
  return (
    a.messages === b.messages &&
    a.system === b.system &&
    a.tools === b.tools &&
    a.outputSchema === b.outputSchema
  );
}

function callOf(
  { session, step, specialist, stop }: Speaker,
  { instance, provider, price }: ResolvedModel,
  attempt: string,
  request: ModelRequest,
  inputTokens: number,
): ModelCall {
  const quote = instance.quote?.(request);
  return stop.signalling({
    attempt,
    session,
    step,
    specialist,
    provider,
    price,
    request,
    bound: quote
      ? { inputTokens: promptTokensOf(quote), outputTokens: quote.outputTokens, exact: true }
      : { inputTokens, outputTokens: request.maxOutputTokens, exact: false },
  });
}
