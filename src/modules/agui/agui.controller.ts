import { Get, Options, Param, Post } from '@nestjs/common';
import { PROTOCOL_VERSION } from '@ag-ui/core';
import { Refusal } from '../../../libs/sdk';
import { RateLimits } from '../auth';
import { OutsideAccess } from '../exposure';
import { Exchange, Http, OpenBodies, Public, readJson, Scoped, Surface } from '../http';
import { SurfaceMetrics } from '../observability';
import { Endpoints, type Endpoint } from './endpoints';
import { readRun } from './read-run';
import type { Ending } from './run-ending';
import { RunSession } from './run-session';
import { RunStreamer } from './run-streamer';

/** Fastify's name for what the wildcard matched, and Express's. */
interface Wildcard {
  '*'?: string;
  path?: string[];
}

const DISCOVERY = '/agui/agents.json';

/** A bundle chooses its own path, which is not known until after the routes are laid. */
@Surface('agui')
export class AguiController {
  constructor(
    private readonly endpoints: Endpoints,
    private readonly access: OutsideAccess,
    private readonly rates: RateLimits,
    private readonly streamer: RunStreamer,
    private readonly bodies: OpenBodies,
    private readonly metrics: SurfaceMetrics,
  ) {}

  @Get(DISCOVERY)
  @Public()
  discover(@Http() http: Exchange): string {
    const [prefix] = http.platformRequest.url.split(DISCOVERY, 1);
    const secured = this.access.needsCredential('agui');
    const agents = this.endpoints.all.map((endpoint) => ({
      name: endpoint.workload,
      endpoint: `${prefix}${endpoint.endpointPath}`,
      description: endpoint.description,
      input_schema: endpoint.inputSchema,
      protocol_version: PROTOCOL_VERSION,
      auth: { required: secured || endpoint.auth.required, scopes: endpoint.auth.scopes },
    }));
    return http.json(200, agents);
  }

  @Options('*')
  @Public()
  preflight(@Http() http: Exchange): string {
    return http.content(204, 'text/plain', '');
  }

  @Post('*')
  @Scoped('authenticated')
  async run(@Http() http: Exchange, @Param() { '*': rest, path = [] }: Wildcard): Promise<void> {
    const endpoint = this.endpoints.at(`/${rest ?? path.join('/')}`);
    if (!endpoint) {
      const problem = `no agent at this path; ${DISCOVERY} lists the workloads that set agui.expose`;
      throw new Refusal('not_found', 'endpoint_not_found', problem);
    }
    const began = performance.now();
    const outcome = await this.serve(http, endpoint).catch((error: unknown) => {
      this.metrics.aguiRuns.add(endpoint.workload, 'rejected');
      throw error;
    });
    if (outcome === undefined) return;
    this.metrics.aguiRuns.add(endpoint.workload, outcome);
    this.metrics.aguiRunSeconds(endpoint.workload, (performance.now() - began) / 1000);
  }

  private async serve(http: Exchange, endpoint: Endpoint): Promise<Ending['outcome'] | undefined> {
    this.access.demand('agui', http, endpoint.auth);
    await this.rates.take('agui', http.caller.identity, endpoint.workload);
    const request = readRun(await readJson(http));
    this.bodies.hold(http);
    const session = new RunSession(endpoint, request);
    return this.streamer.serve({ http, endpoint, request, session });
  }
}
