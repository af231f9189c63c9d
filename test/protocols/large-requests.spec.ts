import { says } from '../../libs/testing';
import { until } from '../support/host';
import { post, rpcBody, runBody } from './clients';
import { gate, mounted } from './mounted';

const LARGE = 'x'.repeat(300_000);
// Under another type, the application's own parser leaves the body to mast.
const UNPARSED = { headers: { 'content-type': 'application/octet-stream' } };

it('refuses a large request while others fill the limit, and takes it once they end', async () => {
  const { open, wait } = gate();
  const { url, model } = await mounted({
    limits: { openBodiesBytes: 700_000 },
    facts: { contextWindow: 1e7 },
    script: (...call) => wait(...call).then(() => says('Done.')),
  });
  const chat = (threadId, text) =>
    post(`${url}/chat/agui/ops`, runBody(text, { threadId }), UNPARSED);
  const send = async (text) => {
    const body = rpcBody('message/send', { message: { parts: [{ kind: 'text', text }] } });
    return (await post(`${url}/agents/a2a`, body, UNPARSED)).json();
  };
  const [stream, task] = [await chat('first', LARGE), send(LARGE)];
  await until(() => model.requests.length === 2);

  const refused = await chat('second', LARGE);
  expect([refused.status, refused.headers.has('retry-after')]).toEqual([429, true]);
  expect((await send(LARGE)).error.code).toBe(-32000);
  expect((await chat('small', 'hello')).status).toBe(200);

  open();
  await Promise.all([stream.text(), task]);
  expect((await send(LARGE)).result.status.state).toBe('completed');
});
