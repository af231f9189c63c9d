import { Get, Param } from '@nestjs/common';
import { messageOf, Refusal, type SessionUsage } from '../../../libs/sdk';
import { Guardrails } from '../governance';
import { Exchange, Http, Scoped } from '../http';
import { ModelCatalog } from '../models';
import { Toolbox } from '../tools';
import { AttachedSessions } from './attached-sessions';
import { AttachSurface, underSession } from './protocol';
import { describeSpecialist, describeTool } from './roster-listing';

@AttachSurface()
export class InspectController {
  constructor(
    private readonly sessions: AttachedSessions,
    private readonly toolbox: Toolbox,
    private readonly models: ModelCatalog,
    private readonly guardrails: Guardrails,
  ) {}

  @Get(underSession('status'))
  @Scoped('read')
  async status(@Http() http: Exchange, @Param('id') session: string): Promise<string> {
    const { status } = await this.sessions.row(session);
    const state = status === 'running' ? 'running' : 'idle';
    return http.json(200, { state, model_name: this.models.root.id });
  }

  /** Every tool that some specialist holds. */
  @Get(underSession('tools'))
  @Scoped('read')
  async tools(@Http() http: Exchange, @Param('id') session: string): Promise<string> {
    const { roster } = await this.sessions.workloadOf(session);
    const scope = { roster, signal: http.hangUp().signal };
    const toolsets = await Promise.all(
      roster.specialists.map((specialist) => this.toolbox.toolsOf(scope, specialist)),
    ).catch((cause: unknown) => {
      throw new Refusal('unavailable', 'tools_unavailable', messageOf(cause), { cause });
    });
    const held = toolsets.flatMap((toolset) => [...toolset.values()]);
    const distinct = new Map(held.map((tool) => [`${tool.spec.name} ${tool.server}`, tool]));
    const tools = [...distinct.values()].map((tool) => describeTool(tool, roster.workload));
    return http.json(200, { tools });
  }

  @Get(underSession('subagents'))
  @Scoped('read')
  async subagents(@Http() http: Exchange, @Param('id') session: string): Promise<string> {
    const { roster, shape } = await this.sessions.workloadOf(session);
    const subagents = roster.specialists.map((specialist) => {
      const [model] = this.models.modelsFor(roster.workload, specialist);
      return describeSpecialist(specialist, shape, model?.id);
    });
    return http.json(200, { subagents });
  }

  @Get(underSession('usage'))
  @Scoped('read')
  async usage(@Http() http: Exchange, @Param('id') session: string): Promise<string> {
    const { spend } = await this.sessions.progressOf(await this.sessions.row(session));
    const models = [...spend.byModel].map(([model, used]) => [model, totalsOf(used)] as const);
    return http.json(200, {
      overall: totalsOf(spend.total),
      per_model: models.length > 0 ? Object.fromEntries(models) : undefined,
    });
  }

  @Get(underSession('guardrails'))
  @Scoped('read')
  async limits(@Http() http: Exchange, @Param('id') session: string): Promise<string> {
    return http.json(200, await this.guardrails.read(session));
  }
}

function totalsOf({ inputTokens, outputTokens, modelCalls, costUsd }: SessionUsage): object {
  return {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    turns: modelCalls,
    cost_usd: costUsd,
  };
}
