import { Injectable } from '@nestjs/common';
import { Gauge } from 'prom-client';
import { Metrics } from '../observability';
import { Workloads } from '../roster';
import { Readiness } from './readiness';

/** A host whose store is down is still scraped, and no other series shows that it refuses work. */
@Injectable()
export class ReadinessMetrics {
  constructor(readiness: Readiness, workloads: Workloads, metrics: Metrics) {
    const notReady = new Gauge({
      name: 'mast_not_ready',
      help: '1 while this process fails its readiness check.',
      labelNames: ['workload'],
      registers: [metrics.registry],
    });
    metrics.beforeScrape(async () => {
      const isReady = await readiness.check().then(
        ({ status }) => status === 'ok',
        () => false,
      );
      for (const { roster } of workloads.all) {
        notReady.set({ workload: roster.workload.name }, isReady ? 0 : 1);
      }
    });
  }
}
