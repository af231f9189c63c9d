// The plugin and bundle of bench/surfaces.mjs. The number in a message is how many reads it takes.
import { EventEmitter, once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Module } from '@nestjs/common';
import mast from '../../dist/src/index.js';

export const ANSWER = 'It is overloaded.';

/** A held read emits `holding`, and goes on at `release`. */
export const heldRead = new EventEmitter().on('holding', () => process.send?.('holding'));

// The benchmark lets a held read go, or asks how much heap is in use.
process.on('message', (message) => {
  if (message === 'release') return heldRead.emit('release');
  globalThis.gc();
  process.send(process.memoryUsage().heapUsed);
});
process.on('disconnect', () => process.exit());

class Model {
  supports(modelId) {
    return modelId === 'bench';
  }

  describe() {
    return { price: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 } };
  }

  async generate({ messages }, { onText }) {
    const [{ text }] = messages;
    const step = messages.filter(({ role }) => role === 'tool').length;
    const reply = (part) => ({
      parts: [part],
      stop: 'end',
      usage: { inputTokens: 900, outputTokens: 20 },
    });
    if (step < Number(/\d+/.exec(text))) {
      return reply({
        type: 'tool_call',
        name: 'read',
        args: { step, held: text.includes('hold') },
      });
    }
    for (const token of ANSWER.split(/(?= )/)) onText(token);
    return reply({ type: 'text', text: ANSWER });
  }
}
mast.ModelProvider({ name: 'bench' })(Model);

class Read {
  async run({ step, held }) {
    if (held) await Promise.all([once(heldRead, 'release'), heldRead.emit('holding')]);
    return `line ${step} of the log\n`.repeat(50);
  }
}
const inputSchema = { type: 'object' };
mast.Tool({ name: 'read', description: 'Reads a log.', effect: 'read_only', inputSchema })(Read);

export class BenchModule {}
Module({ providers: [Model, Read] })(BenchModule);

export function writeBundle(folder) {
  const exposed = { expose: true };
  const workload = { name: 'bench', dispatch: 'single', a2a: exposed, agui: exposed };
  const agent = { description: 'Reads.', mode: 'Chat', tools: { builtin: ['read'] } };
  mkdirSync(join(folder, 'specialists'), { recursive: true });
  writeFileSync(join(folder, 'workload.yaml'), JSON.stringify(workload));
  writeFileSync(
    join(folder, 'specialists/agent.md'),
    `---\n${JSON.stringify(agent)}\n---\nLook.\n`,
  );
  return folder;
}
