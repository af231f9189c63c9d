import 'reflect-metadata';
import { Module, type DynamicModule, type INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Environment, Limits, type Listener } from '../../libs/sdk';
import { limitsIn, type HostFlags } from '../cli/host-flags';
import { loadPlugins } from '../load-plugins';
import { MastModule } from '../mast.module';
import { Access } from '../modules/auth';
import { DaemonControl, HttpModule } from '../modules/http';
import { Metrics } from '../modules/observability';
import { SURFACE_MODULES } from '../surfaces';
import { requestedBindings, safeBindings } from './bindings';
import { DaemonLog } from './daemon-log';
import { ListenerRouter } from './fastify';
import { abandon, hostOptions, startFailure } from './host-options';
import { Listeners } from './listeners';
import { exitOnSignals, logCrashes, runUntilStopped } from './shutdown';
import { exemptPublicRoutes } from './team-guards';

const LISTENING: Record<Listener, string> = {
  main: 'inject server listening',
  attach: 'attach server listening',
  a2a: 'a2a server listening',
  agui: 'agui server listening',
};

@Module({})
class DaemonModule {}

/** Runs the daemon until it is stopped, and then ends the process. */
export async function serve(flags: HostFlags): Promise<void> {
  const log = new DaemonLog(flags.logLevel);
  const listeners = new Listeners();
  logCrashes(log.logger);
  const started = exitOnSignals(log.logger);

  const app = await start(flags, log, listeners).catch(async (error: unknown) => {
    await listeners.close();
    abandon();
    throw startFailure(error, log);
  });
  const stopped = runUntilStopped(app, listeners, flags.teardownTimeout, log.logger);
  started();
  listeners.open();
  // The main listener's line comes last, since scripts take it to mean that all is ready.
  for (const [listener, addr] of [...listeners.addresses].reverse()) {
    log.logger.info({ listener, addr }, LISTENING[listener]);
  }
  process.exit(await stopped);
}

async function start(
  flags: HostFlags,
  log: DaemonLog,
  listeners: Listeners,
): Promise<INestApplication> {
  const requested = requestedBindings(flags);
  const router = new ListenerRouter(new Limits(limitsIn(flags)));
  const root = await daemonModule(flags, log, [...requested.keys()]);
  const app = await NestFactory.create(root, router.adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  log.environment = app.get(Environment);
  app.useLogger(log.forNest);
  app.get(DaemonControl).exitsAfterDrain = true;
  app.get(Metrics).withPluginMetrics = true;

  const protection = { access: app.get(Access), hasTeamGuard: exemptPublicRoutes(app) };
  for (const [listener, address] of safeBindings(requested, protection, log.logger)) {
    await listeners.bind(listener, address, router.handlerFor(listener));
  }
  await app.init();
  await router.ready();
  if (flags.workload?.some(Boolean) && !flags.model && !flags.provider) {
    log.logger.warn('no --model or --provider: the offline echo model answers, and calls no tools');
  }
  return app;
}

async function daemonModule(
  flags: HostFlags,
  log: DaemonLog,
  listeners: readonly Listener[],
): Promise<DynamicModule> {
  const mast = MastModule.forRoot({
    ...hostOptions(flags, log.logger),
    workloads: flags.workload?.filter((workload) => workload !== ''),
    dispatch: flags.dispatch || undefined,
    defaultDispatch: 'coordinator',
    autoResume: flags.autoResume,
    autoResumeWindowMs: flags.autoResumeWindow,
    retentionMs: flags.retention || undefined,
  });
  const imports: DynamicModule['imports'] = [log.module, mast, HttpModule];
  for (const listener of listeners) imports.push(...(await SURFACE_MODULES[listener]()));
  imports.push(...(await loadPlugins(flags.plugin ?? [])));
  return { module: DaemonModule, imports };
}
