import { Injectable } from '@nestjs/common';
import {
  Clock,
  formatDuration,
  messageOf,
  ToolError,
  type JsonObject,
  type Session,
  type ToolOutcome,
} from '../../../libs/sdk';
import type { Cancellation } from '../host';
import { refused } from './tool-chain';
import type { BoundTool } from './toolbox';

export interface Execution {
  callId: string;
  session: Session;
  stop: Cancellation;
  mutating: boolean;
  timeoutMs: number;
}

/** Makes the call itself, and decides what can be said for certain about how it went. */
@Injectable()
export class ToolExecutor {
  constructor(private readonly clock: Clock) {}

  async execute(tool: BoundTool, args: JsonObject, execution: Execution): Promise<ToolOutcome> {
    const { callId, session, stop, mutating, timeoutMs: ms } = execution;
    if (mutating && stop.reason) {
      return refused('not_sent', `The turn stopped first: ${stop.reason.message}.`);
    }
    const late = (): Error => new Error(`no answer within ${formatDuration(ms)}`);
    try {
      const output = await stop.within({ clock: this.clock, ms, late }, (call) =>
        call.race(tool.run(args, call.signalling({ callId, session }), mutating)),
      );
      return { kind: 'result', output };
    } catch (error) {
      if (error instanceof ToolError) return { kind: 'error', message: error.message };
      if (mutating) return { kind: 'unknown', detail: messageOf(error) };
      stop.throwIfCancelled();
      return { kind: 'error', message: messageOf(error) || 'the tool failed' };
    }
  }
}
