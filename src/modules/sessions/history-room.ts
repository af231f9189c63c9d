import { Injectable } from '@nestjs/common';
import { Limits } from '../../../libs/sdk';
import type { SessionKey } from '../journal';

/** Rolls back a claim whose session cannot be read into memory yet. */
export class NoRoom extends Error {
  constructor(
    readonly bytes: number,
    readonly midTurn: boolean,
  ) {
    super('no room for the session');
  }
}

type Line = Map<number, { bytes: number; admit: () => void }>;

/**
 * A running turn holds its session's history in memory, so large sessions take turns. One that is
 * within an even share of the limit is neither counted nor kept waiting.
 */
@Injectable()
export class HistoryRoom {
  private readonly held = new Map<number, number>();
  private heldBytes = 0;
  /** An operator may be waiting on a turn that has begun, so those go ahead of new ones. */
  private readonly begun: Line = new Map();
  private readonly fresh: Line = new Map();

  constructor(private readonly limits: Limits) {}

  /** Taking twice is the same as once, since a claim may be run again. */
  take({ id }: SessionKey, bytes: number): boolean {
    const { runningTurnsBytes, runningTurns } = this.limits;
    if (bytes <= runningTurnsBytes / runningTurns || this.held.has(id)) return true;
    return this.begun.size + this.fresh.size === 0 && this.hold(id, bytes);
  }

  /** Resolves with the room taken. */
  wait({ id }: SessionKey, { bytes, midTurn }: NoRoom): Promise<void> {
    return new Promise((admit) => {
      (midTurn ? this.begun : this.fresh).set(id, { bytes, admit });
      this.admitWaiting();
    });
  }

  release({ id }: SessionKey): void {
    this.heldBytes -= this.held.get(id) ?? 0;
    if (this.held.delete(id)) this.admitWaiting();
  }

  private admitWaiting(): void {
    for (const line of [this.begun, this.fresh]) {
      for (const [id, { bytes, admit }] of line) {
        if (!this.hold(id, bytes)) return;
        line.delete(id);
        admit();
      }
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
