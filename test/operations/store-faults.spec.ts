import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { mast, type Daemon } from '../support/daemon';
import { until } from '../support/host';
import { POSTGRES, query } from '../support/store';
import { startStage } from './stage';

/** SQLite gets no room to write in, and PostgreSQL turns read-only as after a failover. */
async function refuseWrites({ pid, store }: Daemon, refuse: boolean) {
  if (!POSTGRES) {
    execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${refuse ? 0 : 'unlimited'}:`]);
    return;
  }
  const name = new URL(store).pathname.slice(1);
  await query(POSTGRES, `ALTER DATABASE ${name} SET default_transaction_read_only = ${refuse}`);
  const reconnect = 'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1';
  await query(POSTGRES, reconnect, [name]);
}

const itWithPrlimit = POSTGRES || process.platform === 'linux' ? it : it.skip;

itWithPrlimit('makes no write while the store takes none, and then recovers', async () => {
  const stage = await startStage();
  const { daemon } = stage;
  const readiness = (status) => until(async () => (await daemon.get('/readyz')).status === status);
  const notReady = async () =>
    /^mast_not_ready\S+ (\d)$/m.exec((await daemon.get('/metrics')).text)[1];
  await stage.inject('about-to-write', 'hold write');
  await stage.inject('writing', 'write:wait');
  await stage.asked('about-to-write');
  await until(() => stage.writes().length);

  await refuseWrites(daemon, true);
  stage.openGate();
  await readiness(503);
  await daemon.logged('a turn waits for the store', { session: 'incident-about-to-write' });
  await daemon.logged('a turn waits for the store', { session: 'incident-writing' });
  const abort = await daemon.post('/abort', { session_id: 'incident-writing' });
  for (const { status, headers } of [await stage.inject('refused', 'write'), abort]) {
    expect([status, headers.has('retry-after')]).toEqual([503, true]);
  }
  expect((await daemon.get('/healthz')).status).toBe(200);
  expect(await notReady()).toBe('1');
  expect(stage.writes()).toEqual(['writing']);

  await refuseWrites(daemon, false);
  await readiness(200);
  expect(await notReady()).toBe('0');
  await stage.reaches('about-to-write', 'idle');
  await stage.reaches('writing', 'idle');
  await stage.inject('later', 'write');
  await stage.reaches('later', 'idle');
  expect(stage.writes()).toEqual(['writing', 'about-to-write', 'later']);
  expect(stage.modelCalls('about-to-write')).toEqual([0, 1]);
  await expect(stage.detail('refused')).rejects.toMatchObject({ kind: 'not_found' });
});

it('refuses a store from a newer release, and leaves it as it is', async () => {
  const stage = await startStage();
  const { store } = stage.daemon;
  await stage.inject('s', 'hold write');
  await stage.asked('s');
  await stage.daemon.kill();
  stage.openGate();
  const newer = `INSERT INTO mast_migrations (timestamp, name) VALUES (4102444800000, 'Later')`;
  if (POSTGRES) await query(store, newer);
  else new Sqlite(store).exec(newer).close();
  const contents = async () =>
    POSTGRES
      ? query(store, 'SELECT s.*, (SELECT count(*) FROM mast_events) FROM mast_sessions s')
      : readFileSync(store, 'hex');
  const before = await contents();

  for (const args of [
    ['--listen=127.0.0.1:0', ...stage.flags],
    ['sessions', 'ack-effects', 'incident-s'],
  ]) {
    expect(await mast([...args, `--session-db=${store}`])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('written by a newer release'),
    });
  }
  expect(await contents()).toEqual(before);
  expect(stage.writes()).toEqual([]);
});
