import { Injectable } from '@nestjs/common';
import { Limits } from '../../../libs/sdk';
import type { SessionKey } from '../journal';
import { TurnQueue, type RunSession } from './turn-queue';

@Injectable()
export class InProcessTurnQueue extends TurnQueue {
  private run?: RunSession;
  private readonly urgent = new Map<number, SessionKey>();
  private readonly ordinary = new Map<number, SessionKey>();
  /** For each running session, whether it was asked for again meanwhile, and how urgently. */
  private readonly running = new Map<number, { again?: boolean }>();
  private standingAside = 0;
  /** Runs that stood aside, and want a slot back. */
  private readonly returning: (() => void)[] = [];

  constructor(private readonly limits: Limits) {
    super();
  }

  start(run: RunSession): Promise<void> {
    this.run = run;
    this.fillSlots();
    return Promise.resolve();
  }

  enqueue(session: SessionKey, urgent: boolean): void {
    const running = this.running.get(session.id);
    if (running) {
      running.again = urgent || Boolean(running.again);
      return;
    }
    if (urgent) this.ordinary.delete(session.id);
    (urgent || this.urgent.has(session.id) ? this.urgent : this.ordinary).set(session.id, session);
    this.fillSlots();
  }

  async standAside(until: Promise<void>): Promise<boolean> {
    this.standingAside++;
    this.fillSlots();
    await until;
    await new Promise<void>((goOn) => {
      this.returning.push(goOn);
      this.fillSlots();
    });
    return this.run !== undefined;
  }

  stop(): Promise<void> {
    this.run = undefined;
    return Promise.resolve();
  }

  close(): Promise<void> {
    return this.stop();
  }

  private fillSlots(): void {
    while (this.running.size - this.standingAside < this.limits.runningTurns) {
      const goOn = this.returning.shift();
      if (goOn) {
        this.standingAside--;
        goOn();
        continue;
      }
      const waiting = this.urgent.size > 0 ? this.urgent : this.ordinary;
      const session = waiting.values().next().value;
      if (!session || !this.run) return;
      waiting.delete(session.id);

      const slot: { again?: boolean } = {};
      this.running.set(session.id, slot);
      void this.run(session).then(() => {
        this.running.delete(session.id);
        if (slot.again !== undefined) this.enqueue(session, slot.again);
        else this.fillSlots();
      });
    }
  }
}
