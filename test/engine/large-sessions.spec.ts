import { callsTool, FakeClock, fakeTool, finishes } from '../../libs/testing';
import { HostLifecycle, TurnRunner } from '../../src/modules/sessions';
import { testHost, until } from '../support/host';
import { freshSqliteStore } from '../support/store';

const [APPROVE, DANA] = [{ verdict: 'approve' }, { identity: 'dana' }];

/** Two large sessions fit, and each model call waits until it is let go by its session's name. */
async function crowdedHost({ parked, ...options } = {}) {
  const held = new Map();
  let holding = true;
  const host = await testHost({
    ...options,
    tools: [fakeTool('scale')],
    limits: { runningTurns: 4, runningTurnsBytes: 25_000 },
    script: async ({ messages }) => {
      const session = messages[0].text.trim();
      if (session === 'asks' && messages.length === 1) return callsTool('scale');
      if (holding) await new Promise((resolve) => held.set(session, resolve));
      return finishes('ok');
    },
  });
  const start = (session, bytes) => host.mast.start(session.padEnd(bytes), { session });
  const run = async (session, bytes) => {
    await start(session, bytes);
    await until(() => held.has(session));
  };
  const letAllGo = () => {
    holding = false;
    for (const letGo of held.values()) letGo();
  };
  const idle = async () => (await host.mast.list({ state: 'idle' })).sessions.length;
  if (parked) await host.runUntilPaused('asks'.padEnd(10_000), { session: 'asks' });
  await run('a', 10_000);
  await run('b', 10_000);
  return { host, held, start, run, letAllGo, idle };
}

it('keeps a large session on disk until there is room, and lets a small one past', async () => {
  const { host, held, start, run, letAllGo, idle } = await crowdedHost();
  await start('c', 10_000);
  await run('small', 100);
  expect([...held.keys()]).toEqual(['a', 'b', 'small']);
  expect(await host.mast.events('c')).toMatchObject([{ type: 'turn.received' }]);

  held.get('a')();
  await until(() => held.has('c'));
  letAllGo();
  await until(async () => (await idle()) === 4);
});

it('gives no slot to a session while it waits for room', async () => {
  const { start, run, letAllGo, idle } = await crowdedHost({ store: freshSqliteStore() });
  for (const session of ['c', 'd', 'e']) await start(session, 10_000);
  await run('small', 100);
  expect(await idle()).toBe(0);
  letAllGo();
  await until(async () => (await idle()) === 6);
});

it('runs a session that is larger than the limit, once no other large one is running', async () => {
  const { held, start, run, letAllGo, idle } = await crowdedHost();
  await start('huge', 100_000);
  held.get('a')();
  await until(async () => (await idle()) === 1);
  await run('small', 100);
  expect(held.has('huge')).toBe(false);

  letAllGo();
  await until(async () => (await idle()) === 4);
});

it('leaves a waiting session to the next start when the host drains', async () => {
  const { host, start, run, letAllGo, idle } = await crowdedHost();
  await start('c', 10_000);
  await run('small', 100);
  const drained = host.get(HostLifecycle).drain();
  letAllGo();
  expect(await drained).toBe(true);
  expect(await idle()).toBe(3);

  await host.restart();
  await until(async () => (await idle()) === 4);
});

it('gives room to an approved turn before a message that has waited longer', async () => {
  const { host, held, start, run, letAllGo, idle } = await crowdedHost({
    parked: true,
    store: freshSqliteStore(),
  });
  await start('c', 10_000);
  await host.get(TurnRunner).answer({ session: 'asks', response: APPROVE, caller: DANA });
  await run('small', 100);

  held.get('a')();
  await until(() => held.has('asks'));
  expect(held.has('c')).toBe(false);
  letAllGo();
  await until(async () => (await idle()) === 5);
});

it('does not count the wait for room as the age of a cut-off turn', async () => {
  const clock = new FakeClock();
  const limits = { runningTurns: 4, runningTurnsBytes: 25_000 };
  const held = [];
  const script = () => new Promise((resolve) => held.push(() => resolve(finishes('ok'))));
  const options = { clock, script, store: freshSqliteStore(), autoResumeWindowMs: 60_000 };
  const first = await testHost(options);
  for (const session of ['a', 'b']) await first.mast.start('x'.repeat(20_000), { session });
  await until(() => held.length === 2);
  await first.kill();

  const host = await testHost({ ...options, limits });
  await until(() => held.length === 3);
  clock.jump(120_000);
  held[2]();
  (await until(() => held[3]))();
  await until(async () => (await host.mast.list({ state: 'idle' })).sessions.length === 2);
});
