import { join } from 'node:path';
import { codesOf, typeOfCode } from '../../src/modules/journal/event-codes';
import { finishes } from '../../libs/testing';
import { setStage } from '../operations/stage';
import { Daemon } from '../support/daemon';
import { testHost, until } from '../support/host';
import { freshStore, query } from '../support/store';

const ASKS = { workload: { hitl: { on_mutation: 'require_approval' } } };

/** Real daemons on one database, and one ledger of what they changed. None is started yet. */
async function replicas(count, options = {}) {
  const stage = await setStage(options);
  const { dir, flags: args, daemon } = stage;
  const gate = join(dir, 'gate');
  const env = {
    STAGE_GATE: gate,
    MCP_GATE: gate,
    MCP_LEDGER: join(dir, 'ledger'),
    MAST_LIMIT_TURN_LOCK: '4s',
  };
  const all = Array.from(
    { length: count },
    () => new Daemon({ store: daemon.store, cwd: dir, args, env }),
  );
  const events = async (uid) =>
    query(
      daemon.store,
      'SELECT type FROM mast_events JOIN mast_sessions s ON s.id = session_id WHERE name = $1 ORDER BY seq',
      [`incident-${uid}`],
    ).then((rows) => rows.map(({ type }) => typeOfCode(type)));
  return { ...stage, all, events, store: daemon.store };
}

const injectOn = (daemon, uid, steps, headers = {}) =>
  daemon.post('/inject', { uid, steps }, { headers: { prefer: 'respond-async', ...headers } });

it('starts three replicas together on an empty database, and uses one verdict once', async () => {
  const { all, writes, reaches } = await replicas(3, ASKS);
  await Promise.all(all.map((daemon) => daemon.start()));

  const parked = await all[0].postJson('/inject', { uid: 'a', steps: 'read write' });
  const verdict = {
    session_id: 'incident-a',
    interrupt_id: parked.questions[0].id,
    response: { verdict: 'approve' },
  };
  const answers = await Promise.all(all.slice(1).map((daemon) => daemon.post('/resume', verdict)));

  expect(answers.map(({ status }) => status).sort()).toEqual([202, 409]);
  await reaches('a', 'idle');
  expect(writes()).toEqual(['a']);
  await Promise.all(all.map((daemon) => daemon.stop()));
});

it("continues a killed replica's turn on another, which answers the caller waiting there", async () => {
  const { all, writes, calls, openGate } = await replicas(2);
  const [first, second] = all;
  await first.start();
  await injectOn(first, 'a', 'read hold write', { 'idempotency-key': 'k' });
  await first.logged('stage model called', { position: 1 });
  await second.start();
  const headers = { 'idempotency-key': 'k' };
  const waiting = second.postJson('/inject', { uid: 'a', steps: 'read hold write' }, { headers });

  await first.kill();
  openGate();

  expect(await waiting).toMatchObject({ state: 'idle', output: { result: 'done' } });
  expect([calls('read_status').length, writes()]).toEqual([1, ['a']]);
  await second.stop();
});

describe('a replica that freezes, is taken over, and wakes', () => {
  it('leaves a write that outlasted its lock as one effect, of unknown outcome', async () => {
    const { all, writes, openGate, reaches, events } = await replicas(2);
    const [frozen, other] = all;
    await frozen.start();
    await injectOn(frozen, 'a', 'write:wait');
    await until(() => writes().length === 1);
    process.kill(frozen.pid, 'SIGSTOP');
    await other.start();
    const { ambiguousEffects } = await reaches('a', 'interrupted');

    openGate();
    process.kill(frozen.pid, 'SIGCONT');
    await frozen.logged('turn left unfinished');

    expect(ambiguousEffects).toMatchObject([{ tool: 'apply_change' }]);
    expect(await events('a')).not.toContain('effect.finished');
    await frozen.post('/ack-effects', { session_id: 'incident-a' });
    await reaches('a', 'idle');
    expect(writes()).toEqual(['a']);
    await Promise.all(all.map((daemon) => daemon.stop()));
  });

  it('cannot record an intent, and so sends no write', async () => {
    const { all, writes, openGate, reaches, events } = await replicas(2);
    const [frozen, other] = all;
    await frozen.start();
    await injectOn(frozen, 'a', 'hold write');
    await frozen.logged('stage model called');
    process.kill(frozen.pid, 'SIGSTOP');
    openGate();
    await other.start();
    await reaches('a', 'idle');
    const finished = await events('a');

    process.kill(frozen.pid, 'SIGCONT');
    await frozen.logged('turn left unfinished');

    expect(await events('a')).toEqual(finished);
    expect(writes()).toEqual(['a']);
    await Promise.all(all.map((daemon) => daemon.stop()));
  });
});

it('loses no request and doubles no tick in a rolling restart under load', async () => {
  const schedule = { edge_trigger: { scheduled: { interval: '1s', jitter: '0s' } } };
  const { all, writes, store } = await replicas(3, { workload: schedule });
  await Promise.all(all.map((daemon) => daemon.start()));
  const serving = new Set(all);
  const accepted = [];
  let rolling = true;
  const load = (async () => {
    for (let n = 0; rolling; n++) {
      const daemon = [...serving][n % serving.size];
      const { status } = await injectOn(daemon, `r${n}`, 'read write').catch(() => ({}));
      if (status === 202) accepted.push(`r${n}`);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  })();

  for (const daemon of all) {
    const before = accepted.length;
    await until(() => accepted.length >= before + 5);
    serving.delete(daemon);
    expect(await daemon.stop()).toBe(0);
    serving.add(await daemon.start());
  }
  rolling = false;
  await load;
  await until(() => accepted.every((uid) => writes().includes(uid)), 'every accepted request');

  expect(new Set(writes()).size).toBe(writes().length);
  const ticks = await query(
    store,
    `SELECT count(*)::int AS turns FROM mast_sessions s JOIN mast_events ON session_id = s.id
     WHERE name LIKE 'scheduled-%' AND type = ${codesOf('turn.received')} GROUP BY name`,
  );
  expect(new Set(ticks.map(({ turns }) => turns))).toEqual(new Set([1]));
  await Promise.all(all.map((daemon) => daemon.stop()));
});

describe('hosts on one database', () => {
  it('each take only the workloads that they have loaded, and can watch any', async () => {
    const store = await freshStore();
    const hostOf = (name) => testHost({ store, bundle: { name }, script: () => finishes(name) });
    const [red, blue] = [await hostOf('red'), await hostOf('blue')];
    const runs = await Promise.all([red, blue, red, blue].map((host) => host.mast.run('go')));
    expect(runs.map(({ output }) => output.result)).toEqual(['red', 'blue', 'red', 'blue']);

    const { session } = runs[0];
    const tail = blue.mast.watch(session, { after: (await red.mast.events(session)).length });
    const next = tail.next();
    await red.mast.start('again', { session });
    expect((await next).value).toMatchObject({ type: 'turn.received', data: { input: 'again' } });
    await tail.return();
  });

  it("run one session's turns one at a time, in order", async () => {
    const store = await freshStore();
    const inputs = [];
    const script = ({ messages }) => finishes(String(inputs.push(messages.at(-1).text)));
    const hosts = [await testHost({ store, script }), await testHost({ store, script })];
    const sent = Array.from({ length: 10 }, (_, n) => `message ${n}`);
    for (const [n, input] of sent.entries()) await hosts[n % 2].mast.start(input, { session: 's' });
    await until(async () => (await hosts[0].mast.get('s')).state === 'idle');
    expect(inputs).toEqual(sent);
  });

  it('find a turn whose job was never added', async () => {
    const store = await freshStore();
    const host = await testHost({
      store,
      limits: { turnLockMs: 2000 },
      script: () => finishes('found'),
    });
    await query(store, 'ALTER TABLE bullmq.job ADD CONSTRAINT no_jobs CHECK (false)');
    const { session } = await host.mast.start('go');
    expect((await host.mast.get(session)).output).toBeUndefined();
    await query(store, 'ALTER TABLE bullmq.job DROP CONSTRAINT no_jobs');
    await until(async () => (await host.mast.get(session)).output?.result === 'found');
  });
});
