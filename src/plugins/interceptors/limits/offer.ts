import { ratesFor, ROUNDING_USD, type ModelCall, type Price } from '../../../../libs/sdk';

/** With less room than this, a reply would only be paid for and then cut off. */
const FEWEST_OUTPUT_TOKENS = 256;

/** An output allowance, and the most that a call can cost with it. */
export interface Offer {
  outputTokens: number;
  costUsd: number;
}

/** What a model call can be sent for. */
export class Offers {
  readonly full: Offer;
  readonly least: Offer;
  private readonly inputUsd: number = 0;
  private readonly usdPerOutputToken: number = 0;

  constructor({ price, bound }: ModelCall) {
    if (price) {
      // Nobody knows beforehand what the cache will hold, or on which side of a step the prompt falls.
      const atMost = ratesFor(price, bound.inputTokens);
      const atLeast = bound.exact ? atMost : price;
      const input = Math.max(dearestInput(atMost), dearestInput(atLeast));
      this.inputUsd = (bound.inputTokens * input) / 1e6;
      this.usdPerOutputToken = Math.max(atMost.output, atLeast.output) / 1e6;
    }
    this.full = this.allowing(bound.outputTokens);
    this.least = bound.exact
      ? this.full
      : this.allowing(Math.min(bound.outputTokens, FEWEST_OUTPUT_TOKENS));
  }

  /** The largest that fits, if any does. */
  within(leftUsd: number): Offer | undefined {
    if (this.full.costUsd <= leftUsd + ROUNDING_USD) return this.full;
    if (this.least.costUsd > leftUsd + ROUNDING_USD) return undefined;
    const tokens = Math.floor((leftUsd - this.inputUsd) / this.usdPerOutputToken);
    return this.allowing(Math.max(tokens, this.least.outputTokens));
  }

  private allowing(outputTokens: number): Offer {
    return { outputTokens, costUsd: this.inputUsd + outputTokens * this.usdPerOutputToken };
  }
}

function dearestInput({ input, cacheRead, cacheWrite }: Price): number {
  return Math.max(input, cacheRead, cacheWrite);
}
