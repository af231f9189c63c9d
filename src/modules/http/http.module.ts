import { Global, Module } from '@nestjs/common';
import { AuthModule } from '../auth';
import { ObservabilityModule } from '../observability';
import { DaemonControl } from './daemon-control';
import { EventStreams } from './event-streams';
import { OpenBodies } from './open-bodies';

/** What every surface shares. The daemon and `MastHttpModule` import it; a surface need not. */
@Global()
@Module({
  imports: [AuthModule, ObservabilityModule],
  providers: [DaemonControl, EventStreams, OpenBodies],
  exports: [AuthModule, ObservabilityModule, DaemonControl, EventStreams, OpenBodies],
})
export class HttpModule {}
