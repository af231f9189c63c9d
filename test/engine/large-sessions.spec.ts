import { finishes } from '../../libs/testing';
import { HostLifecycle } from '../../src/modules/sessions';
import { testHost, until } from '../support/host';

/** Two large sessions fit, and each model call waits until it is let go by its session's name. */
async function crowdedHost() {
  const held = new Map();
  let holding = true;
  const host = await testHost({
    limits: { runningTurns: 20, runningTurnsBytes: 25_000 },
    script: async ({ messages }) => {
      const session = messages[0].text.trim();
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
