import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const MAST = fileURLToPath(new URL('../../dist/src/main.js', import.meta.url));
export const WORKLOAD = fileURLToPath(new URL('../workloads/k8s-triage', import.meta.url));

/** The demo may approve by itself, so it never takes the example's mcp.json, which may be edited. */
function copyOntoSimulatedCluster(target) {
  for (const part of ['workload.yaml', 'specialists', 'schemas']) {
    cpSync(join(WORKLOAD, part), join(target, part), { recursive: true });
  }
  const args = [join(WORKLOAD, 'simulated/server.mjs')];
  const servers = { kubernetes: { transport: 'stdio', command: process.execPath, args } };
  writeFileSync(join(target, 'mcp.json'), JSON.stringify({ version: 1, servers }));
}

/** The real `mast` on the k8s-triage example, keeping its store and its cluster in `folder`. */
export class DemoDaemon {
  urls = {};
  #child;
  #exited;
  #options;

  constructor(folder) {
    copyOntoSimulatedCluster(folder);
    this.clusterFile = join(folder, 'cluster.json');
    // Settings for a real deployment must not reach the demo.
    const inherited = Object.entries(process.env).filter(([name]) => !/^(MAST|OTEL)_/.test(name));
    const env = {
      ...Object.fromEntries(inherited),
      MAST_SCRIPT: join(WORKLOAD, 'simulated/script.jsonl'),
      SIMULATED_CLUSTER_FILE: this.clusterFile,
    };
    this.#options = { cwd: folder, env };
  }

  get pid() {
    return this.#child.pid;
  }

  /** Listens on free ports, so it cannot clash with a daemon that is already running. */
  async start() {
    const flags = [
      '--workload=.',
      '--model=scripted',
      '--listen=127.0.0.1:0',
      '--attach-listen=127.0.0.1:0',
    ];
    const stdio = ['ignore', 'ignore', 'pipe'];
    this.#child = spawn(process.execPath, [MAST, ...flags], { ...this.#options, stdio });
    this.#exited = once(this.#child, 'close');

    const output = [];
    await new Promise((resolve, reject) => {
      this.#exited.then(() => reject(new Error(`mast exited:\n${output.join('\n')}`)), reject);
      createInterface(this.#child.stderr).on('line', (line) => {
        output.push(line);
        const { listener, addr } = line.startsWith('{') ? JSON.parse(line) : {};
        if (addr) this.urls[listener] = `http://${addr}`;
        if (addr && listener === 'main') resolve();
      });
    });
  }

  kill(signal) {
    this.#child?.kill(signal);
    return this.#exited;
  }

  async inject(incident) {
    const response = await fetch(`${this.urls.main}/inject`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json' },
      body: incident,
    });
    if (!response.ok) throw new Error(`/inject: ${response.status} ${await response.text()}`);
    return response.json();
  }

  async cli(...args) {
    const { cwd, env } = this.#options;
    const options = { cwd, env: { ...env, MAST_ADDR: this.urls.main } };
    return (await promisify(execFile)(process.execPath, [MAST, ...args], options)).stdout;
  }

  async session(id) {
    return JSON.parse(await this.cli('sessions', 'show', id, '--json'));
  }
}
