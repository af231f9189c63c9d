import { Module, type DynamicModule, type Provider } from '@nestjs/common';
import { bootHost, type PluginModule } from './boot-host';
import { checkedOptions, LIST } from './check-options';
import { silentLogger, type MastOptions } from './modules/host';
import { Mast } from './modules/library';

export interface StandaloneOptions extends MastOptions {
  /** Nest modules that hold plugins. */
  imports?: readonly PluginModule[];
  /** Plugins that need no module of their own. */
  providers?: readonly Provider[];
}

export type StandaloneMast = Mast & {
  /** Lets running turns finish, then closes the store and the MCP servers. */
  close(): Promise<void>;
};

export const STANDALONE_OPTIONS = { imports: LIST, providers: LIST };

@Module({})
class PluginsModule {}

export function pluginModules({
  imports = [],
  providers = [],
}: StandaloneOptions): DynamicModule[] {
  return [{ module: PluginsModule, imports: [...imports], providers: [...providers] }];
}

/** The `Mast` service, for a script with no Nest application. It logs nothing unless given a logger. */
export async function createMast(options: StandaloneOptions = {}): Promise<StandaloneMast> {
  const own = checkedOptions(options, STANDALONE_OPTIONS);
  const host = await bootHost({ logger: silentLogger, ...own }, pluginModules(options));
  return Object.assign(host.get(Mast), { close: () => host.close() });
}
