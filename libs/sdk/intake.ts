import type { JsonValue } from './json';
import { defineExtensionPoint } from './plugin';

/** What one message from a monitoring system says about one group of alerts. */
export interface AlertGroup {
  /** The same in every message about the group, whichever server of a pair sends it. */
  key: string;
  /** `resolved` only once no alert of the group is firing. */
  status: 'firing' | 'resolved';
  /** One line that names the incident to people. */
  title: string;
  /** What the model is told. Summarise a large group: more than `ALERT_PROMPT_BYTES` is refused. */
  prompt: string;
  /**
   * When the oldest alert began and the last one ended, in epoch milliseconds. With them, a late
   * copy is told from a new episode. Without them, messages count in the order that they arrive.
   */
  startedAt?: number;
  endedAt?: number;
}

export const ALERT_PROMPT_BYTES = 16 * 1024;

export interface ReadsAlerts {
  /** Only translates. Throw a `Refusal` of the kind `invalid` for a body that is not of this form. */
  read(body: JsonValue): AlertGroup[] | Promise<AlertGroup[]>;
}

/**
 * Serves `POST /alerts/<name>` and `/workloads/<workload>/alerts/<name>`. The host authenticates the
 * sender, starts one incident for each firing episode, and withdraws its questions when it resolves.
 */
export const AlertIntake = defineExtensionPoint<ReadsAlerts, { name: string }>('alert intake', [
  'read',
]);

/** A bundle's `alerts:` block. */
export type AlertsDefinition = { cooldown?: string };

declare module './bundle-definition' {
  interface BundleDefinition {
    alerts?: AlertsDefinition;
  }
}
