import { existsSync, readFileSync, statSync } from 'node:fs';
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { Limits } from '../../libs/sdk';
import { buildProgram } from '../../src/cli/program';
import { safeBindings } from '../../src/daemon/bindings';
import { silentLogger } from '../../src/modules/host';
import { specialistFile, writeFiles } from '../support/bundle-files';
import { mast, scratchDir, spawnMast, startDaemon } from '../support/daemon';
import { until } from '../support/host';
import { freshSqliteStore } from '../support/store';

const ANY_PORT = '--listen=127.0.0.1:0';

it('prints its version', async () => {
  const { version } = JSON.parse(readFileSync(join(__dirname, '../../package.json'), 'utf8'));

  expect(await mast(['--version'])).toMatchObject({ code: 0, stdout: `mast ${version}\n` });
});

it('has a flag and a variable for every limit', async () => {
  const { code, stdout } = await mast(['--help']);

  expect(code).toBe(0);
  expect(stdout.match(/MAST_LIMIT_\w+/g)).toHaveLength(Object.keys(new Limits()).length);
});

it('answers --help for every command', () => {
  const pathsUnder = ({ commands }) =>
    commands.flatMap((it) => [[], ...pathsUnder(it)].map((path) => [it.name(), ...path]));
  const write = jest.spyOn(process.stdout, 'write').mockReturnValue(true);
  const paths = pathsUnder(buildProgram());

  for (const path of paths) {
    const parse = () => buildProgram().parse([...path, '--help'], { from: 'user' });
    expect(parse).toThrow(expect.objectContaining({ exitCode: 0 }));
  }

  const usages = write.mock.calls.map(([text]) => /^Usage: mast ([\w -]+)/.exec(text)[1].trim());
  write.mockRestore();
  expect(usages).toEqual(paths.map((path) => path.join(' ')));
  expect(usages).toContain('sessions list');
});

it.each([
  [['--workloda=x'], '--workload'],
  [['--log-level=loud'], 'debug, info, warn, error'],
  [['--listen=7777'], 'Give an address'],
  [['--listen='], 'Give an address'],
  [['--watchdog=strict'], 'warn, feedback, enforce'],
  [['--auto-resume=perhaps'], 'true or false'],
  [['--auto-resume-window=1 hour'], 'Give a duration'],
  [['--session-db-driver=mysql'], 'sqlite, postgres'],
  [['--limit-running-turns=0'], 'above 0'],
  [['--task=debug'], 'needs a prompt'],
  [['--task=dance', 'now'], 'chat, research'],
  [['--workload=x', 'hello'], 'is for the daemon'],
  [['--attach-listen=:0', 'hello'], 'is for the daemon'],
  [['hello', '--model=echo'], 'put flags first'],
  [['--session-db=x', 'sessions', 'list'], 'after the command'],
  [[ANY_PORT, '--provider=acme'], 'acme'],
  [[ANY_PORT, '--provider=anthropic', '--model=gemini-2.5-flash'], 'gemini-2.5-flash'],
])('exits with 2 for %j', async (args, cause) => {
  const { code, stderr } = await mast(args);

  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(cause) });
  expect(stderr).not.toMatch(/^\s+at /m);
});

it.each([
  [['--workload=nowhere'], 'nowhere'],
  [['--session-db-driver=postgres'], 'postgres'],
  [['--model=claude-haiku-4-5'], 'ANTHROPIC_API_KEY'],
  [['--listen=0.0.0.0:0'], 'without authentication'],
])('exits with 1 for %j, and leaves nothing behind', async (args, cause) => {
  const cwd = scratchDir();
  const { code, stderr } = await mast([ANY_PORT, ...args], { cwd });

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(existsSync(join(cwd, '.mast'))).toBe(false);
});

it('with no workload and no token, answers on loopback, and keeps its port and store', async () => {
  const store = freshSqliteStore();
  const daemon = await startDaemon({ args: ['--listen=:0'], store });

  const { addr } = await daemon.logged('inject server listening');
  expect(addr).toMatch(/^127\.0\.0\.1:/);
  expect(daemon.output).toContain('MAST_INJECT_TOKEN is not set');
  expect(await daemon.postJson('/inject', { reason: 'Smoke' })).toMatchObject({
    workload: '(none)',
    output: 'Smoke',
  });

  const [samePort, sameStore] = await Promise.all([
    mast([`--listen=${addr}`]),
    mast([ANY_PORT], { env: { MAST_SESSION_DB: store } }),
  ]);
  expect(samePort).toMatchObject({ code: 1, stderr: expect.stringContaining('EADDRINUSE') });
  expect(sameStore).toMatchObject({ code: 1, stderr: expect.stringContaining(store) });
  await daemon.stop();
});

it('prunes finished sessions under --retention', async () => {
  const daemon = await startDaemon({ args: ['--retention=1s'] });
  const { session } = await daemon.postJson('/inject', { reason: 'Smoke' });

  await daemon.logged('sessions pruned', { sessions: 1 });

  expect((await daemon.get(`/sessions/${session}/guardrails`)).status).toBe(404);
  await daemon.stop();
});

it('leaves the address of a protected listener as it was given', () => {
  const requested = new Map([
    ['main', { host: '', port: 7777 }],
    ['attach', { host: '', port: 8484 }],
  ]);
  const access = { isProtected: (listener) => listener === 'main' };

  expect([...safeBindings(requested, { access }, silentLogger).values()]).toEqual([
    { host: '', port: 7777 },
    { host: '127.0.0.1', port: 8484 },
  ]);
});

it('serves a private Unix socket, stores under .mast, and obeys --log-level', async () => {
  const cwd = scratchDir();
  const socketPath = join(cwd, 'mast.sock');
  const child = spawnMast(['-listen', `unix:${socketPath}`, '--log-level=error'], { cwd });
  let logs = '';
  child.stderr.on('data', (text) => (logs += text));
  await until(() => existsSync(socketPath));

  const [response] = await once(get({ socketPath, path: '/readyz' }), 'response');

  expect(response.resume().statusCode).toBe(200);
  expect(statSync(socketPath).mode & 0o777).toBe(0o600);
  expect(existsSync(join(cwd, '.mast/sessions.db'))).toBe(true);
  child.kill();
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(logs).toBe('');
});

it("takes the shape from --dispatch, then the bundle's, then coordinator", async () => {
  const routable = (keys) =>
    `--workload=${writeFiles({
      'workload.yaml': { specialists: ['classifier', '_fallback'], ...keys },
      'specialists/classifier.md': specialistFile('mode: SingleTurn'),
      'specialists/_fallback.md': specialistFile(),
    })}`;
  const args = [routable({ name: 'silent' }), routable({ name: 'says', dispatch: 'graph' })];
  // Under the echo model a coordinator answers by itself, and a graph routes and then reports.
  const shapeOf = async (name) =>
    (await daemon.postJson(`/workloads/${name}/inject`, {})).output.result
      ? 'graph'
      : 'coordinator';

  const daemon = await startDaemon({ args });
  expect([await shapeOf('silent'), await shapeOf('says')]).toEqual(['coordinator', 'graph']);

  await daemon.restart({ args: [...args, '--dispatch=coordinator'] });
  expect(await shapeOf('says')).toBe('coordinator');
  await daemon.stop();
});

it('starts without loading the validators that it has no use for', async () => {
  const probe = "process.on('exit', () => console.log(Object.keys(require.cache).join()));";
  const env = {
    NODE_OPTIONS: `--require=${join(writeFiles({ 'probe.cjs': probe }), 'probe.cjs')}`,
  };
  const daemon = await startDaemon({ env, listeners: ['attach'] });

  await daemon.stop();

  await until(() => daemon.output.includes('class-validator'));
  expect(daemon.output.includes('libphonenumber')).toBe(false);
});

it.each([
  [[], 1],
  [['--model=echo'], 0],
])('warns of a workload that was given no model, with %j', async (flags, warnings) => {
  const workload = join(__dirname, '../../examples/workloads/bounded-triage');
  const daemon = await startDaemon({ args: [`--workload=${workload}`, ...flags] });

  expect(daemon.logs.filter(({ msg }) => msg.startsWith('no --model'))).toHaveLength(warnings);
  await daemon.kill();
});
