import { messageOf, ModelError, type ModelErrorCode } from '../../../../libs/sdk';

/** What each SDK's error has when the API answered with a failure. */
interface HttpFailure {
  status?: number;
  headers?: Headers;
}

const OVERFLOW =
  /prompt is too long|context[ _](length|window|limit|size)|exceeds the maximum number of tokens/i;
/** Gemini answers a wrong key with a 400. */
const BAD_KEY = /API key (not valid|expired)/i;
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN/;
const LONGEST_DETAIL = 600;

export function notConfigured(problem: string, hint?: string): ModelError {
  return new ModelError('auth_error', problem, { hint, unbilled: true });
}

export function cutShort(): Error {
  return new Error('the stream ended before the reply did');
}

/** A failure before the reply began. `detail` is the error's text, free of secrets. */
export function requestFailure(error: unknown, detail: string): ModelError {
  const { status, headers } = error as HttpFailure;
  if (status === undefined) {
    const unbilled = NEVER_CONNECTED.test(detail);
    return new ModelError('model_unavailable', oneLine(detail), { unbilled });
  }
  return new ModelError(codeOf(status, detail), oneLine(detail), {
    retryAfterMs: retryAfterOf(headers, detail),
    // Behind a timeout or a gateway's error, the model may have done the work.
    unbilled: (status < 500 && status !== 408 && status !== 499) || [503, 529].includes(status),
  });
}

/** A failure once the reply had begun, and so may be billed. */
export function streamFailure(detail: string): ModelError {
  const code = OVERFLOW.test(detail) ? 'context_overflow' : 'model_unavailable';
  return new ModelError(code, oneLine(detail));
}

/** An error's text with that of its causes, since "fetch failed" alone names no cause. */
export function detailOf(error: unknown, depth = 3): string {
  const { message, code, cause } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  const text = message || code || messageOf(error);
  return cause && depth > 0 ? `${text.replace(/\.$/, '')}: ${detailOf(cause, depth - 1)}` : text;
}

function oneLine(detail: string): string {
  return detail.replace(/\s+/g, ' ').slice(0, LONGEST_DETAIL);
}

function codeOf(status: number, detail: string): ModelErrorCode {
  if (status === 429) return 'rate_limited';
  if (status === 413 || OVERFLOW.test(detail)) return 'context_overflow';
  if (status >= 500 || [408, 409, 499].includes(status)) return 'model_unavailable';
  if ([401, 402, 403].includes(status) || BAD_KEY.test(detail)) return 'auth_error';
  return status === 404 ? 'model_not_found' : 'bad_model_request';
}

function retryAfterOf(headers: Headers | undefined, detail: string): number | undefined {
  // Google puts the delay in the body.
  const after = headers?.get('retry-after') ?? /"retryDelay":\s*"([\d.]+)s"/.exec(detail)?.[1];
  if (!after) return undefined;
  const ms = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
