import { closeSync, fdatasync, openSync, realpathSync } from 'node:fs';
import { messageOf } from '../../../libs/sdk';
import { StoreUnavailableError } from './database';

/** An intent follows its verdict closely, and should not queue behind that one's sync. */
const SYNCS_AT_ONCE = 2;

/**
 * Syncs the write-ahead log, which makes every commit so far durable. SQLite's own sync would do
 * the same, but it holds up the event loop, and with it every other turn.
 */
export class LogSync {
  /** The kernel reports a failed write once for each descriptor, so no two syncs share one. */
  private readonly spareDescriptors: number[] = [];
  private readonly running = new Set<Promise<void>>();
  private latest?: { commits: number; done: Promise<void> };
  private next?: Promise<void>;

  constructor(
    private readonly store: string,
    private readonly commitsSoFar: () => number,
  ) {}

  /** Callers share a sync that began after the last commit, or else the next one to begin. */
  sync(): Promise<void> {
    const commits = this.commitsSoFar();
    if (this.latest?.commits === commits) return this.latest.done;
    if (this.running.size < SYNCS_AT_ONCE) return this.start(commits);
    const again = (): Promise<void> => {
      this.next = undefined;
      return this.sync();
    };
    return (this.next ??= Promise.race(this.running).then(again, again));
  }

  async close(): Promise<void> {
    while (this.next ?? this.running.size > 0) {
      await Promise.allSettled([this.next, ...this.running]);
    }
    for (const descriptor of this.spareDescriptors.splice(0)) closeSync(descriptor);
  }

  private start(commits: number): Promise<void> {
    const done: Promise<void> = this.syncFile().then(
      () => void this.running.delete(done),
      (cause: unknown) => {
        this.running.delete(done);
        this.latest = undefined;
        throw new StoreUnavailableError(messageOf(cause), cause);
      },
    );
    this.running.add(done);
    this.latest = { commits, done };
    return done;
  }

  private syncFile(): Promise<void> {
    return new Promise((resolve, reject) => {
      // SQLite keeps no lock on this file, so a descriptor of our own cannot release one.
      const descriptor =
        this.spareDescriptors.pop() ?? openSync(`${realpathSync(this.store)}-wal`, 'r+');
      fdatasync(descriptor, (error) => {
        this.spareDescriptors.push(descriptor);
        if (error) reject(error);
        else resolve();
      });
    });
  }
}
