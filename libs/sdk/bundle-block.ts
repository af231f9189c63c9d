import type { HostError } from './errors';
import type { JsonSchema, JsonValue } from './json';
import { defineExtensionPoint } from './plugin';
import { schemaFaults } from './schema-faults';
import type { Workload } from './workload';

export interface BundleBlockOptions {
  /** The top-level key in the bundle. Its value appears in `workload.blocks[name]`. */
  name: string;
  schema: JsonSchema;
}

export interface OwnsBundleBlock {
  /** Checks what the schema cannot. Called once for each workload that has the block. */
  checkBlock?(block: JsonValue, workload: Workload): HostError[];
}

/** Gives a plugin a top-level block in the bundle, validated like the built-in ones. */
export const BundleBlock = defineExtensionPoint<OwnsBundleBlock & object, BundleBlockOptions>(
  'bundle block',
  [],
  ({ schema }) => schemaFaults('schema', schema),
);
