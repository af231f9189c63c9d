import { Injectable } from '@nestjs/common';
import { Limits, Refusal } from '../../../libs/sdk';
import { bodySizeOf, LARGE_BODY_BYTES } from './body';
import type { Exchange } from './exchange';

/** Bounds the large bodies of routes that keep theirs in memory for as long as a turn takes. */
@Injectable()
export class OpenBodies {
  private heldBytes = 0;

  constructor(private readonly limits: Limits) {}

  /** Counts the body until its response closes, or refuses the request. One alone always fits. */
  hold(http: Exchange): void {
    const bytes = bodySizeOf(http);
    if (!(bytes > LARGE_BODY_BYTES) || http.response.destroyed) return;
    const { openBodiesBytes } = this.limits;
    if (this.heldBytes > 0 && this.heldBytes + bytes > openBodiesBytes) {
      const problem = `large requests that are still open may hold ${openBodiesBytes} bytes in all; try again once some have ended`;
      throw new Refusal('overloaded', 'too_many_large_requests', problem);
    }
    this.heldBytes += bytes;
    http.response.once('close', () => (this.heldBytes -= bytes));
  }
}
