import fc from 'fast-check';
import { frozenJson, jsonOf } from './json';

it('gives the text that JSON.stringify does, wherever kept text is used', () => {
  const member = fc.oneof(fc.jsonValue(), fc.constantFrom(undefined, Math.abs, new Date(0)));
  fc.assert(
    fc.property(
      fc.dictionary(fc.string(), member),
      fc.jsonValue(),
      fc.nat(4),
      (rest, it, depth) => {
        const value = { ...rest, response: { ...rest, output: frozenJson(it) } };
        expect(jsonOf(value, depth)).toBe(JSON.stringify(value));
      },
    ),
    { seed: 7, numRuns: 300 },
  );
});
