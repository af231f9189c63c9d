// Each limit at a tenth, just under and far over, on a daemon whose heap is capped at 512 MB.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { QUICK, round, startDaemon, timed, writeWorkload } from './daemon/harness.mjs';

const MIB = 1024 * 1024;
const ASYNC = { prefer: 'respond-async' };
const rows = [];

/** `sizes` are a tenth of the limit, just under it, and far over. `attempt` says what came of one. */
async function scale(limit, sizes, attempt, { repeat = QUICK ? 1 : 10, daemon } = {}) {
  const ms = [];
  const outcomes = [];
  for (const [index, size] of sizes.entries()) {
    const once = async () => (outcomes[index] = await attempt(size));
    ms.push((await timed(once, repeat)) / repeat);
  }
  rows.push({
    limit,
    'tenth ms': round(ms[0]),
    'under ms': round(ms[1]),
    'under / tenth': round(ms[1] / ms[0]),
    under: outcomes[1],
    'over ms': round(ms[2]),
    over: outcomes[2],
    ...(daemon && { 'peak MB': (await daemon.usage()).peakMb }),
  });
}

async function withDaemon(measure, args) {
  const daemon = await startDaemon({ args });
  const inject = async (body, headers) => (await daemon.send('/inject', body, headers)).status;
  await timed(() => inject({ plan: { reads: 1 } }), 20);
  await measure(daemon, inject);
  await daemon.stop('SIGKILL');
}

async function gauge(daemon, name) {
  return Number(new RegExp(`^${name}{.*} (.+)`, 'm').exec((await daemon.send('/metrics')).text)[1]);
}

const bodyOf = (bytes, members = '"plan":{}') =>
  `{${members},"log":"`.padEnd(bytes - 2, 'a line of the log ') + '"}';

await withDaemon(async (daemon, inject) => {
  const huge = (bytes) => {
    const chunks = Array(bytes / MIB).fill(Buffer.alloc(MIB, ' '));
    return inject(Readable.from(chunks), { 'content-length': String(bytes) });
  };
  const send = (bytes) => (bytes > 4 * MIB ? huge(bytes) : inject(bodyOf(bytes)));
  await scale('request body', [0.4 * MIB, 4 * MIB, 400 * MIB], send, { daemon });

  const nest = (depth) => inject(`{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`);
  await scale('JSON depth', [6, 64, 2_000_000], nest, { daemon });

  const read = (bytes) => inject({ plan: { reads: 1, bytes } });
  await scale('tool result', [6500, 65_000, 6_500_000], read, { daemon });
});

for (const thinkMs of [0, 1000]) {
  await withDaemon(async (daemon, inject) => {
    const body = bodyOf(4 * MIB, `"plan":{"thinkMs":${thinkMs}}`);
    const count = QUICK ? 32 : 256;
    const ms = await timed(async () => assert.equal(await inject(body), 202), count, count);
    const { peakMb } = await daemon.usage();
    const limit = `${count} full bodies at once, ${thinkMs} ms model`;
    rows.push({ limit, 'under ms': round(ms), 'peak MB': peakMb });
  });
}

await withDaemon(async (daemon, inject) => {
  const body = bodyOf(4 * MIB, '"plan":{},"uid":"one"');
  const send = async (count) => {
    let status;
    await timed(async () => (status = await inject(body)), count);
    return status;
  };
  await scale('one session, in full bodies', [1, 14, 1], send, { repeat: 1, daemon });
});

await withDaemon(
  async (_, inject) => {
    let over;
    const ms = await timed(async () => (over = await inject({ plan: { reads: 1, bytes: -1 } })));
    rows.push({ limit: 'tool call, set to 200 ms', 'over ms': round(ms), over });
  },
  ['--limit-tool-timeout=200ms'],
);

const start = (yaml) =>
  startDaemon({ workload: writeWorkload(yaml) }).then(
    (daemon) => daemon.stop().then(() => 'starts'),
    () => 'exits',
  );
const notes = (bytes) =>
  `x-notes:\n${Array.from({ length: bytes / 32 }, (_, n) => `  note-${n}: `.padEnd(31, 'x')).join('\n')}`;
const configSizes = [0.1 * MIB, 0.99 * MIB, 20 * MIB].map(notes);
await scale('configuration file', configSizes, start, { repeat: 1 });
const aliases = (levels) =>
  Array.from({ length: levels }, (_, n) =>
    n === 0 ? 'x-0: &a0 [x]' : `x-${n}: &a${n} [${Array(9).fill(`*a${n - 1}`)}]`,
  ).join('\n');
await scale('YAML aliases', [1, 2, 30].map(aliases), start, { repeat: 1 });

const WAITING = QUICK ? 2000 : 100_000;
await withDaemon(
  async (daemon, inject) => {
    const fill = (count) => async () => {
      let status;
      await timed(async () => (status = await inject({ plan: { hold: 1 } }, ASYNC)), count, 64);
      return status;
    };
    const running = async (count) => {
      await fill(count)();
      return `${await gauge(daemon, 'mast_running_turns')} run`;
    };
    await scale('running turns', [23, 233, 1000], running, { repeat: 1, daemon });

    const room = WAITING - (await gauge(daemon, 'mast_queue_depth'));
    const tenth = Math.floor(room / 11);
    const overflow = async () => {
      await fill(64)();
      return fill(1)();
    };
    const steps = [fill(tenth), fill(room - tenth - 64), overflow];
    await scale('waiting turns', steps, (step) => step(), { repeat: 1, daemon });
  },
  [`--limit-waiting-turns=${WAITING}`],
);

console.table(rows);
