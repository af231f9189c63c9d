import { StepError, type ModelReply } from '../../../libs/sdk';

/** Names the plugin whose reply has the wrong form, before something else trips over it. */
export function checkedReply(
  reply: ModelReply | undefined,
  kind: string,
  name: string,
): ModelReply {
  if (reply && Array.isArray(reply.parts)) return reply;
  throw new StepError(
    'invalid_model_reply',
    `the ${kind} "${name}" must return a reply, { parts: […], stop }, but returned ${reply ? 'no list of parts' : 'nothing'}`,
  );
}
