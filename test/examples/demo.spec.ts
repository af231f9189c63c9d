import { execFile } from 'node:child_process';
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratchDir } from '../support/daemon';

const ROOT = join(__dirname, '../..');

async function runDemo(root, env = process.env) {
  const demo = join(root, 'examples/demo/demo.mjs');
  return (await promisify(execFile)(process.execPath, [demo], { env })).stdout;
}

it('the demo runs to its end with no terminal, and changes the cluster once', async () => {
  // A token meant for a real daemon must not lock the demo out of its own.
  const stdout = await runDemo(ROOT, { ...process.env, MAST_INJECT_TOKEN: 'for-another-daemon' });

  expect(stdout).toMatch(/0 changes to the cluster.*kill -9.*\/ui.*sessions approve/s);
  expect(stdout).toContain('Scaled shop/checkout from 2 to 4 replicas.');
  expect(stdout).toContain('Changes that the cluster received: 1');
});

it('the demo keeps to the simulated cluster once the example points at another', async () => {
  const root = scratchDir();
  for (const part of ['examples/demo', 'examples/workloads/k8s-triage']) {
    cpSync(join(ROOT, part), join(root, part), { recursive: true });
  }
  for (const part of ['dist', 'node_modules']) symlinkSync(join(ROOT, part), join(root, part));
  const servers = { kubernetes: { transport: 'stdio', command: 'false' } };
  const edited = join(root, 'examples/workloads/k8s-triage/mcp.json');
  writeFileSync(edited, JSON.stringify({ version: 1, servers }));

  expect(await runDemo(root)).toContain('Changes that the cluster received: 1');
});
