import {
  jsonOf,
  promptTokensOf,
  type AssistantPart,
  type CallPart,
  type JsonObject,
  type Message,
  type ToolResult,
} from '../../../libs/sdk';
import type { Reply } from './steps-view';
import { wireName } from './wire-name';

/** Room for the tokens that a provider wraps around a message. */
const FRAMING_TOKENS = 32;
/** Logs and JSON are denser than prose, which is nearer four. */
const BYTES_PER_TOKEN = 3;
const SMALLEST_RESULT_TO_ELIDE = 512;

const ELIDED: JsonObject = {
  status: 'left_out',
  detail: 'This old result was left out to fit the context window. Read it again if you need it.',
};

const FORGOTTEN: Message = {
  role: 'user',
  text: '[The earliest turns of this conversation were left out to fit the context window.]',
};

interface Entry {
  message: Message;
  /** Whose opaque data the message carries. */
  provider?: string;
  portable?: Message;
  bytes?: number;
}

/** A provider's own count of the conversation, up to and including one of its replies. */
interface Measurement {
  key: string;
  tokens: number;
  entries: number;
  elidedBytes: number;
}

/** What one agent has been told and has said. It grows by appending, so a step never rebuilds it. */
export class Conversation {
  /** Tool results among this many leading messages are left out. */
  elided = 0;
  /** This many leading messages are left out altogether. They are whole, earlier turns. */
  forgotten = 0;
  private readonly entries: Entry[] = [];
  private readonly turnStarts: number[] = [];
  private measurement?: Measurement;

  beginTurn(input: string): void {
    this.turnStarts.push(this.entries.length);
    this.addUser(input);
  }

  addUser(text: string): void {
    this.entries.push({ message: { role: 'user', text } });
  }

  addReply({ parts, provider, model, usage, measured, elided = 0, forgotten = 0 }: Reply): void {
    while (this.elided < elided) this.elideNext();
    if (this.turnStarts.includes(forgotten)) this.forget(forgotten);
    // Providers refuse an assistant message that says nothing.
    if (parts.some((part) => part.type === 'tool_call' || (part.type === 'text' && part.text))) {
      this.entries.push({ message: { role: 'assistant', parts: parts.map(onWire) }, provider });
    }
    if (measured === undefined) return;
    const tokens = promptTokensOf(usage) + usage.outputTokens;
    this.measurement = {
      key: measureKey(model, measured),
      tokens,
      entries: this.entries.length,
      elidedBytes: 0,
    };
  }

  addResults(provider: string, results: ToolResult[]): void {
    const named = results.map(({ call, response }) => ({ call: onWire(call), response }));
    this.entries.push({ message: { role: 'tool', results: named }, provider });
  }

  messagesFor(provider: string): Message[] {
    const messages = this.entries.map((entry) =>
      entry.provider === undefined || entry.provider === provider
        ? entry.message
        : (entry.portable ??= portable(entry.message)),
    );
    if (this.forgotten > 0) messages.splice(0, this.forgotten, FORGOTTEN);
    return messages;
  }

  /**
   * No token is shorter than a byte, so bytes bound tokens. What the provider has already counted
   * under the same model, prompt and tools (`key`) is taken at that count.
   */
  size(key: string, promptBytes: number): { bound: number; estimate: number } {
    const known = this.measurement?.key === key ? this.measurement : undefined;
    let bytes = known ? 0 : promptBytes;
    if (!known && this.forgotten > 0) bytes += sizeOf({ message: FORGOTTEN });
    for (let at = known?.entries ?? this.forgotten; at < this.entries.length; at++) {
      bytes += sizeOf(this.entries[at]!);
    }
    const counted = known?.tokens ?? 0;
    const estimate = counted + (bytes - (known?.elidedBytes ?? 0)) / BYTES_PER_TOKEN;
    return { bound: counted + bytes + FRAMING_TOKENS, estimate: Math.ceil(Math.max(estimate, 1)) };
  }

  /**
   * Leaves out the oldest tool results, but never the latest, and then the oldest turns, but never
   * the current one. Says whether anything could be.
   */
  shrinkBy(tokens: number): boolean {
    let freed = 0;
    while (freed < tokens * BYTES_PER_TOKEN && this.elided < this.entries.length - 1) {
      freed += this.elideNext();
    }
    for (const start of this.turnStarts) {
      if (freed < tokens * BYTES_PER_TOKEN) freed += this.forget(start);
    }
    return freed > 0;
  }

  private forget(upTo: number): number {
    let freed = 0;
    while (this.forgotten < upTo) freed += sizeOf(this.entries[this.forgotten++]!);
    if (freed > 0) this.measurement = undefined;
    return freed;
  }

  private elideNext(): number {
    const at = this.elided++;
    const entry = this.entries[at];
    if (entry?.message.role !== 'tool') return 0;
    const results = entry.message.results.map((result) =>
      bytesOf(result.response) < SMALLEST_RESULT_TO_ELIDE
        ? result
        : { ...result, response: ELIDED },
    );
    const smaller: Entry = { message: { role: 'tool', results }, provider: entry.provider };
    this.entries[at] = smaller;
    const freed = sizeOf(entry) - sizeOf(smaller);
    if (this.measurement && at < this.measurement.entries) this.measurement.elidedBytes += freed;
    return freed;
  }
}

export function measureKey(model: string, briefingDigest: string): string {
  return `${model}:${briefingDigest}`;
}

export function bytesOf(value: unknown, depth?: number): number {
  return Buffer.byteLength(jsonOf(value, depth) ?? '');
}

export function estimateTokens(value: unknown): number {
  return Math.ceil(bytesOf(value) / BYTES_PER_TOKEN);
}

function sizeOf(entry: Entry): number {
  return (entry.bytes ??= bytesOfMessage(entry.message) + FRAMING_TOKENS);
}

function bytesOfMessage(message: Message): number {
  if (message.role !== 'tool') return bytesOf(message);
  return message.results.reduce(
    (sum, { call, response }) => sum + bytesOf(call) + bytesOf(response, 1) + FRAMING_TOKENS,
    0,
  );
}

function onWire<Part extends AssistantPart>(part: Part): Part {
  if (part.type !== 'tool_call') return part;
  const name = wireName(part.name);
  return name === part.name ? part : { ...part, name };
}

function portable(message: Message): Message {
  if (message.role === 'user') return message;
  if (message.role === 'tool') {
    const results = message.results.map((result) => ({ ...result, call: bare(result.call) }));
    return { role: 'tool', results };
  }
  const parts = message.parts.flatMap((part): AssistantPart[] => {
    if (part.type === 'tool_call') return [bare(part)];
    return part.type === 'text' && part.text ? [{ type: 'text', text: part.text }] : [];
  });
  return { role: 'assistant', parts };
}

function bare({ id, name, args }: CallPart): CallPart {
  return { type: 'tool_call', id, name, args };
}
