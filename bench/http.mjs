// What an incident costs through the daemon: three 2 KB reads, a write that parks, its approval.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import mastPackage from '../dist/src/index.js';
import {
  median,
  QUICK,
  round,
  scratch,
  startBareServer,
  startDaemon,
  timed,
  writeWorkload,
} from './daemon/harness.mjs';
import BenchModule from './daemon/plugin.mjs';

const [BATCH, ROUNDS] = QUICK ? [32, 1] : [320, 5];
const INCIDENT = { plan: { reads: 3, fix: true } };
const response = { verdict: 'approve' };

const over = (client) => ({
  inject: async (body) => JSON.parse((await client.send('/inject', body)).text),
  resume: async (session_id) =>
    JSON.parse((await client.send('/resume', { session_id, response })).text),
});

async function startLibrary() {
  const mast = await mastPackage.createMast({
    workloads: [writeWorkload()],
    model: 'bench',
    store: join(scratch(), 'sessions.db'),
    imports: [BenchModule],
  });
  return {
    inject: (body) => mast.run(`INJECT ${JSON.stringify(body)}`),
    resume: (session) => mast.resume(session, response),
    stop: () => mast.close(),
  };
}

/** Milliseconds for each request, over one batch of incidents. */
async function batch(path, atOnce) {
  const results = [];
  const inject = await timed(
    async (n) => (results[n] = await path.inject(INCIDENT)),
    BATCH,
    atOnce,
  );
  const resume = await timed(
    async (n) => (results[n] = await path.resume(results[n].session)),
    BATCH,
    atOnce,
  );
  if (!path.isBare) assert.ok(results.every(({ outcome }) => outcome === 'completed'));
  return { inject: inject / BATCH, resume: resume / BATCH };
}

// One of each for every comparison, so that they are warmed up alike.
const [daemon, bare, library] = [
  await startDaemon(),
  await startBareServer(),
  await startLibrary(),
];

async function compare(atOnce) {
  const paths = { daemon: over(daemon), library, bare: { ...over(bare), isBare: true } };
  const runs = { daemon: [], library: [], bare: [] };
  for (const path of Object.values(paths)) await batch(path, atOnce);
  const warm = await daemon.usage();
  for (let run = 0; run < ROUNDS; run++) {
    for (const name in paths) runs[name].push(await batch(paths[name], atOnce));
  }
  const { cpuMs } = await daemon.usage();

  const ms = (name, route) => median(runs[name].map((run) => run[route]));
  return {
    incidents: {
      'at once': atOnce,
      'incidents/s': round(1000 / (ms('daemon', 'inject') + ms('daemon', 'resume'))),
      'CPU ms each': round((cpuMs - warm.cpuMs) / (BATCH * ROUNDS)),
    },
    routes: ['inject', 'resume'].map((route) => ({
      route: `/${route}`,
      'at once': atOnce,
      'daemon ms': round(ms('daemon', route)),
      'library ms': round(ms('library', route)),
      'bare HTTP ms': round(ms('bare', route)),
      'daemon / (library + bare)': round(
        ms('daemon', route) / (ms('library', route) + ms('bare', route)),
      ),
    })),
  };
}

/** Both lengths take the same number of steps in all, so that they are warmed up alike. */
async function longRun(reads) {
  const daemon = await startDaemon();
  const runs = (QUICK ? 500 : 2500) / reads;
  const run = async () =>
    assert.equal((await over(daemon).inject({ plan: { reads } })).usage.model_calls, reads + 1);
  await timed(run, runs);
  const ms = await timed(run, runs);
  await daemon.stop();
  return {
    steps: reads,
    'ms a step': round(ms / (runs * reads)),
    'bytes a step': Math.round(statSync(daemon.store).size / (2 * runs * reads)),
  };
}

const results = [await compare(1), await compare(32)];
await Promise.all([daemon.stop(), bare.stop(), library.stop()]);
console.table(results.map(({ incidents }) => incidents));
console.table(results.flatMap(({ routes }) => routes));
console.table([await longRun(50), await longRun(500)]);
