import { Injectable } from '@nestjs/common';
import { Limits } from '../../../libs/sdk';
import type { SessionKey } from '../journal';
import { Admission } from './admission';

/** Rolls back a claim whose session cannot be read into memory yet. */
export class NoRoom extends Error {
  constructor(
    readonly bytes: number,
    readonly hasRun: boolean,
  ) {
    super('no room for the session');
  }
}

interface Waiter {
  bytes: number;
  done: (admitted: boolean) => void;
}

/**
 * A running turn holds its session's history in memory, so large sessions take turns. One that is
 * within an even share of the limit is neither counted nor kept waiting.
 */
@Injectable()
export class HistoryRoom {
  private readonly held = new Map<number, number>();
  private heldBytes = 0;
  private waiting = new Map<number, Waiter>();

  constructor(
    private readonly limits: Limits,
    private readonly admission: Admission,
  ) {
    admission.open.onCancel(() => this.admitWaiting());
  }

  /** Taking twice is the same as once, since a claim may be run again. */
  take({ id }: SessionKey, bytes: number): boolean {
    const { runningTurnsBytes, runningTurns } = this.limits;
    if (bytes <= runningTurnsBytes / runningTurns || this.held.has(id)) return true;
    return this.waiting.size === 0 && this.hold(id, bytes);
  }

  /** True once the room is taken, and false if the host drains first. */
  wait({ id }: SessionKey, { bytes, hasRun }: NoRoom): Promise<boolean> {
    return new Promise((done) => {
      // Somebody may be waiting on a turn that has begun, so it goes ahead of new ones.
      if (hasRun) this.waiting = new Map([[id, { bytes, done }], ...this.waiting]);
      else this.waiting.set(id, { bytes, done });
      this.admitWaiting();
    });
  }

  release({ id }: SessionKey): void {
    this.heldBytes -= this.held.get(id) ?? 0;
    if (this.held.delete(id)) this.admitWaiting();
  }

  private admitWaiting(): void {
    const { draining } = this.admission;
    for (const [id, { bytes, done }] of this.waiting) {
      if (!draining && !this.hold(id, bytes)) return;
      this.waiting.delete(id);
      done(!draining);
    }
  }

  /** A session that is larger than the whole limit runs with no other large one. */
  private hold(id: number, bytes: number): boolean {
    if (this.held.size > 0 && this.heldBytes + bytes > this.limits.runningTurnsBytes) return false;
    this.held.set(id, bytes);
    this.heldBytes += bytes;
    return true;
  }
}
