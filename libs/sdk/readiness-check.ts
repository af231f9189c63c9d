import { defineExtensionPoint, type Placement } from './plugin';

/** What a Terminus indicator returns. */
export type HealthReport = Record<string, { status: 'up' | 'down' } & Record<string, unknown>>;

export interface ChecksReadiness {
  /** A throw counts as down, and so does taking more than two seconds. */
  check(): HealthReport | Promise<HealthReport>;
}

/** Appears in `/health` and `/health/ready`. It never affects liveness. */
export const ReadinessCheck = defineExtensionPoint<ChecksReadiness, Placement>('readiness check', [
  'check',
]);
