import type { FactoryProvider } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { ConfigProblem } from '../libs/sdk';
import { HostModule } from './modules/host';

const IMPORT_CHECK = Symbol('how MastModule is imported');

/** It injects nothing, so that it fails ahead of the providers that Nest cannot resolve. */
export const REFUSE_BARE_IMPORT: FactoryProvider = {
  provide: IMPORT_CHECK,
  useFactory: () => {
    const problem =
      'Import MastModule.forRoot(…) or forRootAsync(…), not MastModule itself. ' +
      'It is global, so once is enough, and a plugin for the daemon needs neither.';
    throw new ConfigProblem('host_unconfigured', problem);
  },
};

/** Takes the place of `REFUSE_BARE_IMPORT`, whose token it shares. */
export const REFUSE_SECOND_HOST: FactoryProvider = {
  provide: IMPORT_CHECK,
  inject: [ModulesContainer],
  useFactory: (modules: ModulesContainer) => {
    if ([...modules.values()].filter(({ metatype }) => metatype === HostModule).length < 2) return;
    const problem =
      'MastModule.forRoot(…) is imported more than once. The daemon and createMast bring ' +
      'their own, so give them the module that lists your plugins, not your application.';
    throw new ConfigProblem('host_duplicate', problem);
  },
};
