import { callsTool, fakeTool, finishes } from '../../libs/testing';
import { mast, startDaemon } from '../support/daemon';
import { testHost, until } from '../support/host';
import { startPostgres } from '../support/postgres-server.mjs';
import { freshDatabase, freshSqliteStore, freshStore, query } from '../support/store';
import { startCuttingProxy } from './cutting-proxy';

/** Reads, writes and finishes, whatever else is running. */
function incidentHost(store, more = {}) {
  const [read, write] = [fakeTool('read', { effect: 'read_only' }), fakeTool('write')];
  const script = ({ messages }, { origin: { session } }) =>
    [callsTool(read), callsTool(write, { session }), finishes('done')][(messages.length - 1) / 2];
  return testHost({
    store,
    tools: [read, write],
    script,
    limits: { turnLockMs: 5000 },
    ...more,
  }).then((host) => ({ host, write }));
}

const APPLY = { bundle: { hitl: { on_mutation: 'apply' } } };
const idle = (host, count) =>
  until(async () => {
    const page = await host.mast.list({ state: 'idle' }).catch(() => undefined);
    return page?.sessions.length === count;
  }, `${count} finished sessions`);

async function expectEachStepOnce({ host, write }, sessions) {
  expect(write.calls.map(({ session }) => session).sort()).toEqual(sessions.toSorted());
  expect(host.model.requests).toHaveLength(3 * sessions.length);
  for (const session of sessions) {
    const types = (await host.mast.events(session)).map(({ type }) => type);
    const count = (type) => types.filter((it) => it === type).length;
    const counted = [
      'model.replied',
      'tool.finished',
      'effect.started',
      'effect.finished',
      'turn.ended',
    ];
    expect(counted.map(count)).toEqual([3, 3, 1, 1, 1]);
  }
}

describe('a connection that drops during a commit', () => {
  it.each(['before', 'after'])(
    '%s the server has it doubles no event and no write',
    async (when) => {
      let [cutting, commits] = [false, 0];
      const isCommit = (packet) => /COMMIT|"parts":/.test(packet);
      const proxy = await startCuttingProxy(await freshStore(), (packet) =>
        cutting && isCommit(packet) && ++commits % 3 === 0 ? when : undefined,
      );
      const run = await incidentHost(proxy.store, APPLY);
      const sessions = Array.from({ length: 12 }, (_, n) => `s${n}`);

      cutting = true;
      for (const session of sessions) {
        // A request whose commit got no answer is a 503, and its key makes sending it again safe.
        await until(() =>
          run.host.mast.start('go', { session, idempotencyKey: session }).catch(() => false),
        );
      }
      await idle(run.host, sessions.length);

      expect(proxy.cuts[when]).toBeGreaterThan(20);
      await expectEachStepOnce(run, sessions);
    },
  );

  it('sends no write while its intent cannot be stored', async () => {
    let cutting = true;
    const proxy = await startCuttingProxy(await freshStore(), (packet) =>
      cutting && packet.includes('"authority":') ? 'before' : undefined,
    );
    const run = await incidentHost(proxy.store, APPLY);
    await run.host.mast.start('go', { session: 's' });
    await until(() => proxy.cuts.before >= 3);
    expect(run.write.calls).toEqual([]);

    cutting = false;
    await idle(run.host, 1);
    await expectEachStepOnce(run, ['s']);
  });
});

it('loses nothing when the server drops idle and busy connections', async () => {
  const store = await freshStore();
  const run = await incidentHost(store, APPLY);
  const sessions = Array.from({ length: 20 }, (_, n) => `s${n}`);
  for (const session of sessions) {
    await until(() =>
      run.host.mast.start('go', { session, idempotencyKey: session }).catch(() => false),
    );
    await query(
      store,
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
       WHERE datname = current_database() AND application_name = 'mast'`,
    );
  }
  await idle(run.host, sessions.length);
  await expectEachStepOnce(run, sessions);
});

it('stays up, and is not ready, while the server is down, and then carries on', async () => {
  const server = await startPostgres();
  try {
    const daemon = await startDaemon({ store: await freshDatabase(server.url) });
    const status = async (path) => (await daemon.get(path)).status;
    expect((await daemon.post('/inject', { uid: 'before' })).status).toBe(202);

    server.stop();
    await until(async () => (await status('/health/ready')) === 503);
    expect(await status('/health/live')).toBe(200);
    expect((await daemon.post('/inject', { uid: 'during' })).status).toBe(503);

    server.start();
    await until(async () => (await status('/health/ready')) === 200);
    expect(await daemon.postJson('/inject', { uid: 'after' })).toMatchObject({ state: 'idle' });
    const { stdout } = await daemon.cli('sessions', 'list');
    expect(stdout.match(/incident-\w+/g)).toEqual(['incident-after', 'incident-before']);
    expect(await daemon.stop()).toBe(0);
  } finally {
    server.remove();
  }
});

it('names the cause, and not the password, when the store cannot be opened', async () => {
  const url = new URL('no_such_database', await freshStore());
  url.password = 'a-secret-password';
  const { code, stderr } = await mast(['--listen=127.0.0.1:0', `--session-db=${url}`]);
  expect(code).toBe(1);
  expect(stderr).toContain('no_such_database');
  expect(stderr).not.toContain('a-secret-password');
});

it('migrates a store only once no replica is serving it', async () => {
  const store = await freshStore();
  const older = await testHost({ store });
  await query(
    store,
    `DELETE FROM mast_migrations WHERE name LIKE 'IndexSessionOwners%';
     DROP INDEX mast_sessions_workload, mast_sessions_user`,
  );
  await expect(testHost({ store })).rejects.toThrow(/needs migrating, and is being served/);

  await older.close();
  await until(() => testHost({ store }).catch(() => undefined));
  expect(
    await query(store, `SELECT 1 FROM pg_indexes WHERE indexname = 'mast_sessions_user'`),
  ).toHaveLength(1);
});

describe('mast migrate-store', () => {
  it('copies a SQLite store, so that a parked call can be approved on PostgreSQL', async () => {
    const [from, to] = [freshSqliteStore(), await freshStore()];
    const migrate = () => mast(['migrate-store', `--from=${from}`, `--to=${to}`]);
    const { host, write } = await incidentHost(from);
    const { approvalId } = await host.runUntilPaused('go', { session: 'parked' });
    const before = await host.mast.events('parked');
    expect(await migrate()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is serving'),
    });

    await host.kill();
    expect(await migrate()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1 session'),
    });
    expect(await migrate()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already has rows'),
    });

    await host.start({ store: to });
    expect(await host.mast.events('parked')).toEqual(before);
    await host.approveAndFinish(approvalId);
    await host.approveAndFinish((await host.runUntilPaused('go', { session: 'new' })).approvalId);
    expect(write.calls).toEqual([{ session: 'parked' }, { session: 'new' }]);
  });
});
