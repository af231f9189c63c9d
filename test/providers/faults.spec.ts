import { FakeClock, fakeTool, startProviderMock } from '../../libs/testing';
import { testHost, until } from '../support/host';

const MODELS = ['claude-sonnet-5', 'gemini-3.5-flash', 'gpt-5.4'];
const calls = (name, args = {}) => ({ thinking: 'Let me see.', calls: [{ name, args }] });
const done = calls('finish_task', { result: 'Done.' });
const scaleThenFinish = ({ results }) => (results.length === 0 ? calls('scale', { n: 3 }) : done);

let mock;
afterEach(async () => {
  await mock.close();
  expect(mock.refusals).toEqual([]);
});

async function hostOn(model, respond, options = {}) {
  mock = await startProviderMock(respond);
  return testHost({ model, env: mock.env, ...options });
}

describe.each(MODELS)('a whole host on %s', (model) => {
  const other = MODELS[(MODELS.indexOf(model) + 1) % MODELS.length];

  it('gives back what the model signed, after a restart while its call was parked', async () => {
    const scale = fakeTool('scale');
    const host = await hostOn(model, scaleThenFinish, { tools: [scale] });
    const { approvalId, session } = await host.runUntilPaused('go');
    const stored = JSON.stringify(await host.mast.events(session));

    await host.restart();
    await host.approveAndFinish(approvalId);

    expect(scale.calls).toEqual([{ n: 3 }]);
    expect(mock.requests).toHaveLength(2);
    const opaque = /"(?:signature|thoughtSignature|reasoning_content)":("[^"]+")/;
    const [, sentBack] = opaque.exec(JSON.stringify(mock.requests[1].body));
    expect(stored).toContain(sentBack);
  });

  it(`hands a parked session to ${other} without its opaque blocks`, async () => {
    const host = await hostOn(model, scaleThenFinish, { tools: [fakeTool('scale')] });
    const { approvalId } = await host.runUntilPaused('go');

    await host.restart({ model: other });
    await host.approveAndFinish(approvalId);

    expect(mock.requests.map((request) => request.model)).toEqual([model, other]);
    expect(mock.requests[1].results).toMatchObject([{ name: 'scale', args: { n: 3 } }]);
    expect(JSON.stringify(mock.requests[1].body)).not.toMatch(/Let me see|[\w+/]{43}=/);
  });

  it('fails at once, with the cause, when told to come back in an hour', async () => {
    const host = await hostOn(model, () => ({ status: 429, retryAfterSeconds: 3600 }));

    const { error } = await host.mast.run('go');

    expect(error).toMatchObject({ code: 'rate_limited', message: expect.stringContaining('1h') });
    expect(mock.requests).toHaveLength(1);
  });

  it.each([
    ['a 429', { status: 429, retryAfterSeconds: 3600 }],
    ['an outage', { status: 503 }],
    ['a stream that is cut', { text: 'I was say', stream: 'cut' }],
  ])(`falls back to ${other} on %s`, async (_name, fault) => {
    const respond = (request) => (request.model === model ? fault : done);
    const host = await hostOn(model, respond, { bundle: { fallback_models: [other] } });

    expect(await host.mast.run('go')).toMatchObject({ output: { result: 'Done.' } });
    expect(mock.requests.map((request) => request.model)).toEqual([model, other]);
  });

  it("ends a stalled stream at the turn's deadline", async () => {
    const clock = new FakeClock();
    const bundle = { budget: { max_wallclock_seconds: 30 } };
    const host = await hostOn(model, () => ({ text: 'Hm', stream: 'stall' }), { clock, bundle });
    const run = host.mast.run('go');
    await until(() => mock.requests.length > 0);

    await clock.advance(30_000);

    const { outcome, error } = await run;
    expect(outcome).toBe('failed');
    expect(error.message).toContain(model);
  });

  it.each([
    ['empty', {}, /empty|finish_task/],
    ['blocked', { stop: 'blocked' }, /refus|declin|block/],
  ])('fails with the cause when every reply is %s', async (_name, reply, cause) => {
    const host = await hostOn(model, () => reply);

    const { outcome, error } = await host.mast.run('go');

    expect(outcome).toBe('failed');
    expect(`${error.code} ${error.message}`).toMatch(cause);
    expect(mock.requests.length).toBeLessThan(6);
  });

  it('names the model once in an error of the API', async () => {
    const host = await hostOn(model, () => ({ status: 400, message: 'not today' }));

    const { error } = await host.mast.run('go');

    expect(error.message).toContain('not today');
    expect(error.message.split(`${model}:`)).toHaveLength(2);
  });

  it("checks arguments against the tool's own schema, whatever was sent to the API", async () => {
    const inputSchema = {
      type: 'object',
      properties: { to: { anyOf: [{ $ref: '#/$defs/count' }, { type: 'null' }] } },
      additionalProperties: false,
      $defs: { count: { type: 'integer', maximum: 5 } },
    };
    const check = fakeTool('check', { effect: 'read_only', inputSchema });
    const replies = [{ to: 9 }, { to: 1, extra: 1 }, { to: 2 }].map((args) => calls('check', args));
    const host = await hostOn(model, ({ results }) => replies[results.length] ?? done, {
      tools: [check],
    });

    expect(await host.mast.run('go')).toMatchObject({ outcome: 'completed' });
    expect(check.calls).toEqual([{ to: 2 }]);
  });
});

it('tells a compatible model that its arguments were not JSON, and estimates missing usage', async () => {
  const scale = fakeTool('scale');
  const respond = ({ results }) => ({
    ...(results.length === 0 ? calls('scale', '{n: 3') : done),
    usage: null,
  });
  const host = await hostOn('openai/qwen3', respond, { tools: [scale] });

  const { outcome, session } = await host.mast.run('go');

  expect(outcome).toBe('completed');
  expect(scale.calls).toEqual([]);
  expect(JSON.stringify(mock.requests[1].results[0].response)).toContain('JSON');
  const replies = (await host.mast.events(session)).filter(({ type }) => type === 'model.replied');
  const counts = replies.flatMap(({ data }) => [data.usage.inputTokens, data.usage.outputTokens]);
  expect(counts.filter((count) => count > 0)).toHaveLength(4);
});
