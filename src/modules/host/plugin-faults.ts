import type { ExtensionPoint, Placement } from '../../../libs/sdk';

/** What the types would have caught, for a plugin written without them. Each ends a sentence. */
export function faultsOf<Options extends Placement>(
  point: Pick<ExtensionPoint<never, Options>, 'methods' | 'faultsIn'>,
  options: Options,
  instance: object,
): string[] {
  const faults = point.methods
    .filter((method) => typeof Reflect.get(instance, method) !== 'function')
    .map((method) => `has no method ${method}()`);
  if (typeof options.name !== 'string' || options.name === '') {
    return ["has no name: give its decorator { name: '…' }", ...faults];
  }
  for (const side of ['before', 'after'] as const) {
    if (!Array.isArray(options[side] ?? [])) faults.push(`needs a list of names for ${side}`);
  }
  return [...faults, ...point.faultsIn(options)];
}
