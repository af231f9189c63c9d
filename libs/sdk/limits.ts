/** The host's limits. Inject this class to read the ones in force. */
export class Limits {
  readonly requestBodyBytes: number = 4 * 1024 * 1024;
  /** The total size of the large A2A and AG-UI requests that are open at once. */
  readonly openBodiesBytes: number = 32 * 1024 * 1024;
  readonly jsonDepth: number = 64;
  readonly configFileBytes: number = 1024 * 1024;
  readonly toolResultBytes: number = 64 * 1024;
  readonly toolTimeoutMs: number = 5 * 60_000;
  /** One attempt at a model call, so that a stalled stream cannot hold a turn for ever. */
  readonly modelTimeoutMs: number = 10 * 60_000;
  readonly runningTurns: number = 256;
  /** The total size of the large sessions whose turns run at once. */
  readonly runningTurnsBytes: number = 64 * 1024 * 1024;
  readonly waitingTurns: number = 100_000;
  /** A session whose history is larger takes no more messages. */
  readonly sessionBytes: number = 64 * 1024 * 1024;
  /** The messages that may wait behind one session's current turn, and their total size. */
  readonly sessionBacklog: number = 1000;
  readonly sessionBacklogBytes: number = 16 * 1024 * 1024;
  /** On PostgreSQL, how long a replica may go silent before its turns can be taken over. */
  readonly turnLockMs: number = 15_000;

  constructor(overrides: Partial<Limits> = {}) {
    const given = Object.entries<number | undefined>(overrides);
    Object.assign(this, Object.fromEntries(given.filter(([, value]) => value !== undefined)));
  }
}
