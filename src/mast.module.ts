import { Module, type DynamicModule } from '@nestjs/common';
import { ConfigProblem } from '../libs/sdk';
import { checkedOptions } from './check-options';
import { BudgetModule } from './modules/budget';
import { BundlesModule } from './modules/bundles';
import { GovernanceModule } from './modules/governance';
import { HostModule, type MastAsyncOptions, type MastOptions } from './modules/host';
import { LibraryModule } from './modules/library';
import { NotificationsModule } from './modules/notifications';
import { PausesModule } from './modules/pauses';
import { RemoteAgentsModule } from './modules/remote-agents';
import { RetentionModule } from './modules/retention';
import { SchedulerModule } from './modules/scheduler';
import { SessionsModule } from './modules/sessions';
import { TracingModule } from './modules/tracing';
import { WatchdogModule } from './modules/watchdog';
import { REFUSE_BARE_IMPORT, REFUSE_SECOND_HOST } from './one-host';
import { BUILT_IN_PLUGINS } from './plugins';

const MODULES = [
  BundlesModule,
  SessionsModule,
  BudgetModule,
  WatchdogModule,
  PausesModule,
  GovernanceModule,
  SchedulerModule,
  RetentionModule,
  NotificationsModule,
  TracingModule,
  RemoteAgentsModule,
  LibraryModule,
];

/** The one composition root. It loads no HTTP code, and registers nothing global with Nest. */
@Module({ providers: [REFUSE_BARE_IMPORT] })
export class MastModule {
  static forRoot(options: MastOptions = {}): DynamicModule {
    return MastModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync({ imports, inject, useFactory }: MastAsyncOptions): DynamicModule {
    if (typeof useFactory !== 'function') {
      const problem = 'MastModule.forRootAsync needs a useFactory that returns the options.';
      throw new ConfigProblem('invalid_option', problem);
    }
    const host = HostModule.forRootAsync({
      imports,
      inject,
      useFactory: async (...injected: unknown[]) => checkedOptions(await useFactory(...injected)),
    });
    return {
      module: MastModule,
      global: true,
      imports: [...MODULES, host],
      providers: [...BUILT_IN_PLUGINS, REFUSE_SECOND_HOST],
      exports: MODULES,
    };
  }
}
