import { Injectable, type OnModuleInit } from '@nestjs/common';
import {
  ModelInterceptor,
  Plugins,
  type InterceptsModels,
  type ModelCall,
  type ModelReply,
  type ModelRequest,
  type Placement,
  type Plugin,
} from '../../../libs/sdk';
import { orderPlugins } from '../host';
import { checkedReply } from './checked-reply';

const BUDGET = 'budget';

export interface ModelRoute {
  callFor(request: ModelRequest): ModelCall;
  send(request: ModelRequest): Promise<ModelReply>;
}

/** Passes one attempt through the model interceptors. */
@Injectable()
export class ModelChain implements OnModuleInit {
  private links: Plugin<InterceptsModels, Placement>[] = [];

  constructor(private readonly plugins: Plugins) {}

  onModuleInit(): void {
    // The budget must price the request that is really sent, so asking to follow it is a cycle.
    const found = this.plugins.of(ModelInterceptor);
    const others = found.map(({ options }) => options.name).filter((name) => name !== BUDGET);
    this.links = orderPlugins(
      ModelInterceptor.kind,
      found.map((link) =>
        link.options.name === BUDGET ? { ...link, options: { name: BUDGET, after: others } } : link,
      ),
    );
  }

  get order(): string[] {
    return this.links.map(({ options }) => options.name);
  }

  run(route: ModelRoute, request: ModelRequest): Promise<ModelReply> {
    return this.pass(0, route, route.callFor(request));
  }

  private async pass(position: number, route: ModelRoute, call: ModelCall): Promise<ModelReply> {
    const link = this.links[position];
    if (!link) return route.send(call.request);

    let spent = false;
    try {
      const reply = await link.instance.intercept(call, ({ request }) => {
        if (spent) throw new Error('next runs at most once, before intercept returns');
        if (request.model !== call.request.model) throw new Error('the model cannot be changed');
        spent = true;
        const passed = request === call.request ? call : route.callFor(request);
        return this.pass(position + 1, route, passed);
      });
      return checkedReply(reply, ModelInterceptor.kind, link.options.name);
    } finally {
      spent = true;
    }
  }
}
