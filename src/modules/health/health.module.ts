import { Module } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import { HealthController } from './health.controller';
import { MetricsController } from './metrics.controller';
import { Readiness } from './readiness';
import { ReadinessMetrics } from './readiness-metrics';
import { StoreProbe } from './store-probe';

@Module({
  // Terminus would log every failed probe. `Readiness` logs each change.
  imports: [TerminusModule.forRoot({ logger: false })],
  controllers: [HealthController, MetricsController],
  providers: [Readiness, ReadinessMetrics, StoreProbe],
})
export class HealthModule {}
