import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  asRead,
  asWrite,
  locate,
  never,
  startMcp,
  until,
  verdictOn,
} from '../../../test/support/mcp-client';
import { LEDGER_SERVER, readLedger } from '../../../test/support/mcp-ledger';

let folder, ledger, mcp, logs;

const stdio = (overrides = {}) => ({
  name: 'cluster',
  transport: 'stdio',
  command: process.execPath,
  args: [LEDGER_SERVER],
  env: { MCP_LEDGER: ledger, MCP_GATE: join(folder, 'gate') },
  envMode: 'inherit',
  envPassthrough: [],
  locate,
  ...overrides,
});
const scale = (server, extra = {}, options = asWrite) =>
  mcp.callTool(server, 'scale_deployment', { name: 'web', replicas: 3, ...extra }, options);

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), 'mast-mcp-'));
  ledger = join(folder, 'ledger');
  const env = { REGION: 'eu', MAST_INJECT_TOKEN: 'inject-token', GATEWAY: 'gateway-secret' };
  ({ mcp, logs } = await startMcp({ env }));
});

afterEach(async () => {
  jest.useRealTimers();
  await mcp.close();
  rmSync(folder, { recursive: true });
});

it('gives text, structure and failures, from one child that concurrent callers share', async () => {
  const server = stdio();
  const impatient = new AbortController();
  const abandoned = verdictOn(scale(server, {}, { mutating: true, signal: impatient.signal }));
  const calls = Promise.all([
    scale(server, {}, { ...asWrite, meta: { traceparent: 'trace' } }),
    mcp.callTool(server, 'get_deployment', { name: 'db' }, asRead),
    verdictOn(scale(server, { fault: 'fail' })),
    verdictOn(mcp.callTool(server, 'missing', {}, asWrite)),
  ]);
  impatient.abort(new Error('gave up'));

  expect(await abandoned).toMatch(/^failed: Nothing was sent.*gave up/);
  expect(await calls).toEqual([
    'scaled web to 3',
    { metadata: { name: 'db' }, spec: { replicas: 1 } },
    'failed: scale_deployment failed',
    expect.stringMatching(/^failed: .*no tool named missing/),
  ]);
  expect(readLedger(ledger, 'scale_deployment')).toMatchObject([
    { meta: { traceparent: 'trace' } },
  ]);
  expect(new Set(readLedger(ledger).map(({ pid }) => pid)).size).toBe(1);
});

it('repeats no write when the child dies mid-call, and restarts it on next use', async () => {
  const server = stdio();
  const tools = await mcp.listTools(server, never);

  expect(await verdictOn(scale(server, { fault: 'act_then_die' }))).toMatch(
    /^unknown: .*exit code 3/,
  );

  expect(await mcp.callTool(server, 'read_status', {}, asRead)).toBe('checkout is overloaded');
  expect(readLedger(ledger, 'scale_deployment')).toHaveLength(1);
  expect(await mcp.listTools(server, never)).toBe(tools);
});

it('tries a read again when the child dies under it', async () => {
  const server = stdio({
    env: { MCP_LEDGER: ledger, MCP_FAULTS: 'read_status=act_then_die:once' },
  });
  expect(await mcp.callTool(server, 'read_status', {}, asRead)).toBe('checkout is overloaded');
  expect(readLedger(ledger)).toHaveLength(2);
});

it("applies the caller's timeout and never the SDK's", async () => {
  const server = stdio();
  await mcp.listTools(server, never);
  const timeout = new AbortController();

  jest.useFakeTimers({ doNotFake: ['nextTick', 'performance'] });
  const slow = scale(server, { fault: 'wait' });
  const stuck = scale(server, { fault: 'act_then_hang' }, { ...asWrite, signal: timeout.signal });
  expect(jest.getTimerCount()).toBe(2);
  jest.advanceTimersByTime(24 * 3_600_000);
  jest.useRealTimers();

  writeFileSync(join(folder, 'gate'), '');
  expect(await slow).toBe('scaled web to 3');
  timeout.abort(new Error('timed out'));
  expect(await verdictOn(stuck)).toBe('unknown: timed out');
});

it('takes a result past the 10 MiB that the SDK buffers, and outlives one past our limit', async () => {
  const server = stdio();
  const log = await mcp.callTool(server, 'read_big', { bytes: 12_000_000 }, asRead);
  expect([log.length, log.slice(-9)]).toEqual([12_000_000, 'last line']);

  const huge = mcp.callTool(server, 'read_big', { bytes: 68_000_000 }, asWrite);
  expect(await verdictOn(huge)).toMatch(/^unknown: .*more than 64 MiB/);
  expect(await scale(server)).toBe('scaled web to 3');
});

it("gives a child the host's secrets only by name", async () => {
  const headers = { 'X-Gateway': '$GATEWAY' };
  await mcp.prepare([{ name: 'other', transport: 'http', url: '', headers, locate }]);
  const inherit = stdio({ env: {}, args: [LEDGER_SERVER, '${MAST_BUNDLE_DIR}/$REGION'] });
  const clean = stdio({
    envMode: 'clean',
    envPassthrough: ['GATEWAY'],
    env: { T: '${MAST_INJECT_TOKEN}' },
  });

  const [first, second] = await Promise.all(
    [inherit, clean].map((server) => mcp.callTool(server, 'read_env', {}, asRead)),
  );

  const { PATH } = process.env;
  expect(first.env).toEqual({ PATH, REGION: 'eu' });
  expect([first.cwd, first.argv[2]]).toEqual([process.cwd(), '/bundles/triage/eu']);
  expect(second.env).toEqual({ PATH, GATEWAY: 'gateway-secret', T: 'inject-token' });
});

it.each([
  [{ command: 'no-such-mcp-server' }, /the command "no-such-mcp-server" was not found/],
  [{ args: ['-e', 'require("no-such-package")'] }, /printing: Error: Cannot find module 'no-such/],
  [
    {
      command: 'sh',
      args: ['-c', 'echo "Error: unknown flag\nUsage: server [flags]" >&2; exit 1'],
    },
    /printing: Error: unknown flag … Usage: server \[flags\]$/,
  ],
  [{ command: 'sh', args: ['-c', 'echo no kubeconfig >&2; exit 7'] }, /exit code 7.*no kubeconfig/],
])('says why a server cannot start, as a certain failure: %j', async (overrides, cause) => {
  const verdict = await verdictOn(scale(stdio(overrides)));
  expect(verdict).toMatch(/^failed: Could not connect to the MCP server "cluster"/);
  expect(verdict).toMatch(cause);
});

it('logs what a child prints, within bounds, and leaves none of its processes behind', async () => {
  const script = `sleep 600 & echo "helper $!"; printf '%9000s.\\n' >&2; seq 2000 >&2; exec "$0" "$1"`;
  const server = stdio({ command: 'sh', args: ['-c', script, process.execPath, LEDGER_SERVER] });
  const { pid } = await mcp.callTool(server, 'read_env', {}, asRead);
  const lines = logs.map(({ line }) => line);
  const helper = Number(lines.find((line) => line?.startsWith('helper')).slice(7));

  await Promise.all([mcp.close(), mcp.close()]);

  expect(lines).toEqual(expect.arrayContaining(['1', expect.stringContaining('left out')]));
  expect(lines.length).toBeLessThan(1300);
  expect(isAlive(pid)).toBe(false);
  await until(() => !isAlive(helper));
  expect(await verdictOn(scale(server))).toMatch(/^failed: .*shutting down/);
});

it('stops a child that never finished starting', async () => {
  const call = verdictOn(scale(stdio({ command: 'sh', args: ['-c', 'echo $$; exec sleep 600'] })));
  await until(() => logs.length > 0);
  await mcp.close();
  expect(isAlive(Number(logs[0].line))).toBe(false);
  expect(await call).toMatch(/^failed/);
});
