import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import {
  AlertIntake,
  Authenticator,
  ConfigError,
  ConfigProblem,
  Notifier,
  Plugins,
  type ExtensionPoint,
  type Placement,
  type Plugin,
} from '../../../libs/sdk';
import { ReadinessCheck } from '../../../libs/sdk/readiness-check';
import { faultsOf } from './plugin-faults';
import { orderPlugins } from './plugin-order';

@Injectable()
export class PluginExplorer extends Plugins implements OnModuleInit {
  constructor(private readonly modules: ModulesContainer) {
    super();
  }

  /** Only a listener or a channel asks for these kinds, so `mast check` would not see their faults. */
  onModuleInit(): void {
    for (const point of [AlertIntake, Authenticator, Notifier, ReadinessCheck]) {
      this.find(point as ExtensionPoint<unknown, Placement>);
    }
  }

  of<Contract, Options extends Placement>(
    point: ExtensionPoint<Contract, Options>,
  ): Plugin<Contract, Options>[] {
    return orderPlugins(point.kind, this.find(point));
  }

  private find<Contract, Options extends Placement>(
    point: ExtensionPoint<Contract, Options>,
  ): Plugin<Contract, Options>[] {
    // Keyed by instance: an alias of a provider is the same plugin, not a duplicate.
    const found = new Map<object, Plugin<Contract, Options>>();
    for (const module of this.modules.values()) {
      for (const provider of module.providers.values()) {
        const instance: unknown = provider.instance;
        if (typeof instance !== 'object' || instance === null) continue;
        const options = point.optionsOf(instance);
        if (!options) continue;
        if (provider.isTransient || !provider.isDependencyTreeStatic()) {
          const problem = `The ${point.kind} "${options.name}" is request-scoped or transient, or depends on a provider that is request-scoped.`;
          const hint = 'Turns outlive requests, so a plugin must be a singleton.';
          throw new ConfigError([new ConfigProblem('plugin_scope', problem, { hint })]);
        }
        found.set(instance, { options, instance: instance as Contract });
      }
    }
    const problems = [...found].flatMap(([instance, { options }]) =>
      faultsOf(point, options, instance).map((fault) => {
        const problem = `The ${point.kind} ${instance.constructor.name} ${fault}.`;
        return new ConfigProblem('plugin_malformed', problem);
      }),
    );
    if (problems.length > 0) throw new ConfigError(problems);
    return [...found.values()];
  }
}
