import { Injectable } from '@nestjs/common';
import { Cancellation } from '../host';
import { TurnRunner, type TurnResult } from '../sessions';
import type { Started } from './run-starter';

interface Wait {
  result: Promise<TurnResult>;
  stop: Cancellation;
  clients: number;
}

/** Clients that join a turn at the same point share one wait, and the store reads that it takes. */
@Injectable()
export class TurnWaits {
  private readonly waits = new Map<string, Wait>();

  constructor(private readonly turns: TurnRunner) {}

  /** Rejects if `closed` is cancelled first. */
  async settled({ row, receipt }: Started, closed: Cancellation): Promise<TurnResult> {
    // With `last_seq`, nobody is given a result that is older than what they saw on joining.
    const key = `${row.id} ${row.last_seq} ${receipt.turn} ${receipt.cursor}`;
    let wait = this.waits.get(key);
    if (!wait) {
      const stop = new Cancellation();
      wait = { result: this.turns.settled(receipt, stop), stop, clients: 0 };
      this.waits.set(key, wait);
    }
    wait.clients++;
    try {
      return await closed.race(wait.result);
    } finally {
      if (--wait.clients === 0) {
        this.waits.delete(key);
        if (closed.reason) wait.stop.cancel(closed.reason);
      }
    }
  }
}
