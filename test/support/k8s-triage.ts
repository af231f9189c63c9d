import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

export const K8S_TRIAGE = join(__dirname, '../../examples/workloads/k8s-triage');

/** `overloaded` parks a scale, `oom-killed` parks a manifest, and `crash-loop` asks nothing. */
export function incident(name: 'overloaded' | 'oom-killed' | 'crash-loop') {
  return JSON.parse(readFileSync(join(K8S_TRIAGE, 'incidents', `${name}.json`), 'utf8'));
}

/** A copy of the example with a simulated cluster of its own. Run it with `--model=scripted`. */
export function copyTriage(extraYaml = '') {
  const workload = mkdtempSync(join(tmpdir(), 'mast-triage-'));
  cpSync(K8S_TRIAGE, workload, { recursive: true, filter: (it) => basename(it) !== 'simulated' });
  // A link, so that the server still finds its packages.
  symlinkSync(join(K8S_TRIAGE, 'simulated'), join(workload, 'simulated'));
  // Tests approve changes, and the example's own file may have been pointed at a real cluster.
  const args = ['${MAST_BUNDLE_DIR}/simulated/server.mjs'];
  const servers = { kubernetes: { transport: 'stdio', command: 'node', args } };
  writeFileSync(join(workload, 'mcp.json'), JSON.stringify({ version: 1, servers }));
  appendFileSync(join(workload, 'workload.yaml'), `\n${extraYaml}`);

  const file = join(workload, 'cluster.json');
  return {
    workload,
    env: { MAST_SCRIPT: join(K8S_TRIAGE, 'simulated/script.jsonl'), SIMULATED_CLUSTER_FILE: file },
    /** Each `{ tool, args }` that changed the simulated cluster. */
    writes: () => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).writes : []),
  };
}
