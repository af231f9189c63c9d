import { Injectable, type OnModuleInit } from '@nestjs/common';
import {
  Environment,
  HostLogger,
  Plugins,
  Redactor,
  ToolInterceptor,
  asText,
  type InterceptsTools,
  type JsonValue,
  type NextTool,
  type Placement,
  type Plugin,
  type Redacts,
  type ToolCall,
  type ToolOutcome,
} from '../../../../libs/sdk';
import { mapContent } from './map-content';
import { mayHoldSecret, redactJson, redactText } from './redact';

const WITHHELD =
  '[mast: the tool ran, but its output could not be checked for secrets and is withheld]';

/** Its message is our own, so it is safe to log. */
class NotText extends Error {}

@Injectable()
@ToolInterceptor({ name: 'redaction', resultFilter: true })
export class RedactionInterceptor implements InterceptsTools, OnModuleInit {
  private redactors: Plugin<Redacts, Placement>[] = [];

  constructor(
    private readonly environment: Environment,
    private readonly plugins: Plugins,
    private readonly logger: HostLogger,
  ) {}

  onModuleInit(): void {
    this.redactors = this.plugins.of(Redactor);
  }

  async intercept(call: ToolCall, next: NextTool): Promise<ToolOutcome> {
    return mapContent(await next(call), (content) => {
      try {
        return this.redact(content);
      } catch (error) {
        // Throwing would report a write that ran as refused. The message may quote the secret.
        const name = error instanceof Error ? error.name : 'unknown';
        const fields = { tool: call.name, error: error instanceof NotText ? error.message : name };
        this.logger.error(fields, 'redaction failed, so the result is withheld');
        return WITHHELD;
      }
    });
  }

  private redact(content: JsonValue): JsonValue {
    if (this.redactors.length === 0 && this.isPlainlyClean(asText(content))) return content;
    return redactJson(content, (text, key) =>
      this.redactors.reduce(
        (clean, redactor) => redactWith(redactor, clean, key),
        redactText(this.environment.scrub(text)),
      ),
    );
  }

  /** One look at the whole result. Under two layers of escaping, a secret would not be seen in it. */
  private isPlainlyClean(text: string): boolean {
    return !mayHoldSecret(text) && !text.includes('\\\\') && this.environment.scrub(text) === text;
  }
}

function redactWith(
  { options, instance }: Plugin<Redacts, Placement>,
  text: string,
  key?: string,
): string {
  const clean: unknown = instance.redact(text, key);
  if (typeof clean === 'string') return clean;
  // An async redactor may yet reject, which would end the process.
  Promise.resolve(clean).catch(() => undefined);
  throw new NotText(`the redactor "${options.name}" must return a string, and cannot be async`);
}
