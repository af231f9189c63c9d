// What each listener adds to a turn, and what 1,000 live subscribers cost.
//
//   node bench/surfaces.mjs [--quick]
//
// The floor of a surface is the same turn through the library, plus one bare HTTP round trip for
// each request that the surface needs. Both use a SQLite file and default settings.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import library from '../dist/src/index.js';
import { ANSWER, BenchModule, heldRead, writeBundle } from './surfaces/workload.mjs';

const [ROUNDS, TURNS, SUBSCRIBERS] = process.argv.includes('--quick') ? [1, 5, 50] : [5, 100, 1000];
const READS = [0, 4];

const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const rounded = (value) => Number(value.toFixed(2));
const agent = new Agent({ keepAlive: true });

/** Resolves at the first bytes of the reply. `until` waits for some text, and `ended` for all. */
async function open(url, body, headers) {
  const sent = request(url, {
    agent,
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json', accept: 'application/json', ...headers },
  });
  const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
  let text = '';
  response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
  const ended = new Promise((resolve) => response.on('close', () => resolve(text)));
  const until = (wanted) =>
    new Promise((resolve, reject) => {
      const look = () => text.includes(wanted) && resolve(text);
      response.on('data', look);
      look();
      ended.then(() => text.includes(wanted) || reject(new Error(`No "${wanted}" in: ${text}`)));
    });
  return { until, ended, close: () => sent.destroy() };
}

async function call(wanted, ...request) {
  const reply = await open(...request);
  await reply.until(wanted);
  return reply.ended;
}

async function startDaemon(folder, bundle) {
  const listeners = ['attach', 'a2a', 'agui'].map((name) => `--${name}-listen=127.0.0.1:0`);
  const flags = [`--workload=${bundle}`, `--plugin=${fileAt('surfaces/workload.mjs')}`];
  const log = join(folder, 'daemon.log');
  const child = fork(
    fileAt('../dist/src/main.js'),
    ['--listen=127.0.0.1:0', '--model=bench', ...listeners, ...flags],
    { cwd: folder, env: {}, execArgv: ['--expose-gc'], stdio: [0, 1, openSync(log, 'w'), 'ipc'] },
  );
  while (!readFileSync(log, 'utf8').includes('inject server listening')) {
    if (child.exitCode !== null) throw new Error(readFileSync(log, 'utf8'));
    await sleep(20);
  }
  const lines = readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
  const bound = lines.filter(({ addr }) => addr).map((it) => [it.listener, `http://${it.addr}`]);
  return { child, ...Object.fromEntries(bound) };
}

const folder = mkdtempSync(join(tmpdir(), 'mast-bench-'));
const bundle = writeBundle(join(folder, 'bundle'));
const bareServer = fork(fileAt('surfaces/bare-server.mjs'));
const bare = `http://127.0.0.1:${(await once(bareServer, 'message'))[0]}`;
const daemon = await startDaemon(folder, bundle);
const mast = await library.createMast({
  workloads: [bundle],
  model: 'bench',
  store: join(folder, 'library.db'),
  imports: [BenchModule],
  env: {},
});

const rpc = (method, params) => [
  `${daemon.a2a}/a2a`,
  { jsonrpc: '2.0', id: 1, method, params },
  { 'a2a-version': '1.0' },
];
const a2aMessage = (text) => ({ messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] });
const aguiRun = (content) => [
  `${daemon.agui}/agui/bench`,
  { threadId: randomUUID(), runId: 'run', messages: [{ id: 'said', role: 'user', content }] },
];
const attachSession = async () =>
  daemon.attach + JSON.parse(await call('url', `${daemon.attach}/sessions`, {})).url;

/** Each takes a message through a whole turn. `trips` is its number of requests. */
const PATHS = {
  library: {
    async turn(text) {
      if ((await mast.run(text)).output !== ANSWER) throw new Error('The turn did not complete.');
    },
  },
  bare: { turn: (text) => call('{}', bare, { text }) },
  '/inject': { trips: 1, turn: (text) => call(ANSWER, `${daemon.main}/inject`, { text }) },
  'A2A send': {
    trips: 1,
    turn: (text) => call('COMPLETED', ...rpc('SendMessage', { message: a2aMessage(text) })),
  },
  'A2A stream': {
    trips: 1,
    turn: (text) =>
      call('COMPLETED', ...rpc('SendStreamingMessage', { message: a2aMessage(text) })),
  },
  'AG-UI': { trips: 1, turn: (text) => call('RUN_FINISHED', ...aguiRun(text)) },
  attach: {
    trips: 3,
    async turn(message) {
      const session = await attachSession();
      const tail = await open(`${session}/events`);
      await call('injected', `${session}/inject`, { message });
      await tail.until('event: turn-complete');
      tail.close();
    },
  },
};

async function timeTurns(reads) {
  const times = Object.fromEntries(Object.keys(PATHS).map((name) => [name, []]));
  // The first round only warms up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, { turn }] of Object.entries(PATHS)) {
      const began = performance.now();
      for (let done = 0; done < TURNS; done++) await turn(`read ${reads}`);
      if (round > 0) times[name].push((performance.now() - began) / TURNS);
    }
  }
  const ms = (name) => median(times[name]);
  const surfaces = Object.entries(PATHS).filter(([, { trips }]) => trips);
  return surfaces.map(([surface, { trips }]) => {
    const floor = ms('library') + trips * ms('bare');
    const figures = { ms: rounded(ms(surface)), 'floor ms': rounded(floor) };
    return { surface, 'model calls': reads + 1, ...figures, ratio: rounded(ms(surface) / floor) };
  });
}

/** Each starts a turn that is held in a read, and gives the request that follows that turn. */
const HELD = 'hold 1';
const STREAMS = {
  A2A: {
    last: 'COMPLETED',
    async start() {
      const params = { message: a2aMessage(HELD), configuration: { returnImmediately: true } };
      const { result } = JSON.parse(await call('task', ...rpc('SendMessage', params)));
      return rpc('SubscribeToTask', { id: result.task.id });
    },
  },
  'AG-UI': {
    last: 'RUN_FINISHED',
    async start() {
      const run = aguiRun(HELD);
      (await open(...run)).close();
      return run;
    },
  },
  attach: {
    last: 'event: turn-complete',
    async start() {
      const session = await attachSession();
      await call('injected', `${session}/inject`, { message: HELD });
      return [`${session}/events`];
    },
  },
};

async function subscribe(follow) {
  const began = performance.now();
  const streams = await Promise.all(Array.from({ length: SUBSCRIBERS }, () => open(...follow)));
  await Promise.all(streams.map(({ until }) => until('data:')));
  return { streams, ms: performance.now() - began };
}

async function deliver(streams, release, last) {
  const began = performance.now();
  release();
  await Promise.all(streams.map(({ until }) => until(last)));
  const ms = performance.now() - began;
  for (const { close } of streams) close();
  agent.destroy();
  return ms;
}

async function daemonHeap() {
  daemon.child.send('heap');
  return (await once(daemon.child, 'message'))[0];
}

async function subscribeToBare() {
  const { streams, ms } = await subscribe([`${bare}/stream`]);
  return { join: ms, end: await deliver(streams, () => bareServer.send('last'), 'last') };
}

async function subscribeInLibrary() {
  const [{ session }] = await Promise.all([mast.start(HELD), once(heldRead, 'holding')]);
  const began = performance.now();
  const watches = Array.from({ length: SUBSCRIBERS }, () => mast.watch(session));
  await Promise.all(watches.map((events) => events.next()));
  const joined = performance.now();
  heldRead.emit('release');
  await Promise.all(
    watches.map(async (events) => {
      for await (const { type } of events) if (type === 'turn.ended') return;
    }),
  );
  return { join: joined - began, end: performance.now() - joined };
}

/** Reading the heap collects garbage and slows what follows, so a timed round does not. */
async function subscribeTo({ start, last }, heapNow = () => 0) {
  const [follow] = await Promise.all([start(), once(daemon.child, 'message')]);
  const before = await heapNow();
  const { streams, ms } = await subscribe(follow);
  const heap = ((await heapNow()) - before) / SUBSCRIBERS / 1024;
  return { join: ms, heap, end: await deliver(streams, () => daemon.child.send('release'), last) };
}

async function timeSubscribers() {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const runs = { bare: await subscribeToBare(), library: await subscribeInLibrary() };
    for (const name in STREAMS) runs[name] = await subscribeTo(STREAMS[name]);
    if (round > 0) rounds.push(runs);
  }
  const of = (name, figure) => median(rounds.map((runs) => figure(runs[name])));
  const both = (name) => of(name, ({ join, end }) => join + end);
  const rows = [];
  for (const name in rounds[0]) {
    rows.push({
      surface: name,
      'ms for all to join': rounded(of(name, ({ join }) => join)),
      'ms for all to see the end': rounded(of(name, ({ end }) => end)),
      ...(name in STREAMS && {
        'over the floor': rounded(both(name) / (both('bare') + both('library'))),
        'over bare alone': rounded(both(name) / both('bare')),
        'heap KB each': rounded((await subscribeTo(STREAMS[name], daemonHeap)).heap),
      }),
    });
  }
  return rows;
}

const turns = [];
for (const reads of READS) turns.push(...(await timeTurns(reads)));
console.log('One turn at a time. The aim is a ratio of 2 at most.');
console.table(turns);
console.log(`${SUBSCRIBERS} subscribers to one turn.`);
console.table(await timeSubscribers());

await mast.close();
daemon.child.kill();
await once(daemon.child, 'exit');
bareServer.disconnect();
rmSync(folder, { recursive: true });
