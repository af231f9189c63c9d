import {
  ModelError,
  type Environment,
  type GenerateOptions,
  type Message,
  type ModelReply,
  type ModelRequest,
  type ProvidesModels,
} from '../../../../libs/sdk';
import { detailOf, requestFailure, streamFailure } from './failures';

/** Sends one request, and resolves once the reply has begun. */
export type OpenStream<Event> = (
  request: ModelRequest,
  signal: AbortSignal,
) => Promise<AsyncIterable<Event>>;

const STALE_SIGNATURE = /signature\W* in \W*thinking|thought[ _]signature/i;

/** A provider that streams from an API through its maker's SDK. */
export abstract class RemoteModel<Event> implements ProvidesModels {
  private connection?: Promise<OpenStream<Event>>;

  constructor(protected readonly environment: Environment) {}

  abstract supports(modelId: string): boolean;

  /** Loads the SDK and resolves its credentials. */
  protected abstract connect(): Promise<OpenStream<Event>>;

  /** Throws if the stream ends before the reply does. */
  protected abstract read(
    events: AsyncIterable<Event>,
    onText: GenerateOptions['onText'],
  ): Promise<ModelReply>;

  async prepare(): Promise<void> {
    await this.connected();
  }

  async generate(request: ModelRequest, { signal, onText }: GenerateOptions): Promise<ModelReply> {
    const events = await this.open(request, signal).catch((error: unknown) => {
      // A signature is bound to its model, account, prompt and tools, and a redeploy can change
      // those while a call is parked. The refusal cost nothing, so this is still one attempt.
      const stale = error instanceof ModelError && error.code === 'bad_model_request';
      if (!stale || !STALE_SIGNATURE.test(error.message)) throw error;
      return this.open({ ...request, messages: request.messages.map(unsigned) }, signal);
    });
    try {
      return await this.read(events, onText);
    } catch (error) {
      signal.throwIfAborted();
      throw streamFailure(this.environment.scrub(detailOf(error)));
    }
  }

  private async open(request: ModelRequest, signal: AbortSignal): Promise<AsyncIterable<Event>> {
    const openStream = await this.connected();
    signal.throwIfAborted();
    try {
      return await openStream(request, signal);
    } catch (error) {
      signal.throwIfAborted();
      throw requestFailure(error, this.environment.scrub(detailOf(error)));
    }
  }

  private connected(): Promise<OpenStream<Event>> {
    return (this.connection ??= this.connect().catch((error: unknown) => {
      this.connection = undefined;
      throw error;
    }));
  }

  /** Checked at startup, since an SDK would otherwise report it as an outage at the first call. */
  protected baseUrl(variable: string): string | undefined {
    const url = this.environment.get(variable)?.trim();
    if (url === undefined || (/^https?:\/\//i.test(url) && URL.canParse(url))) return url;
    const problem = `${variable} must be a URL that starts with http:// or https://.`;
    throw new ModelError('bad_model_request', problem, { unbilled: true });
  }

  /** A key that is mounted from a file often ends in a newline. */
  protected key(variable: string): string | undefined {
    return this.environment.secret(variable)?.trim() || undefined;
  }
}

function unsigned(message: Message): Message {
  if (message.role !== 'assistant') return message;
  const parts = message.parts.flatMap((part) =>
    part.type === 'opaque' ? [] : [{ ...part, opaque: undefined }],
  );
  return { role: 'assistant', parts };
}
