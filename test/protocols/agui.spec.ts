import { callsTool, fakeTool, finishes, says, together } from '../../libs/testing';
import { TurnRunner } from '../../src/modules/sessions';
import { until } from '../support/host';
import {
  APPROVED,
  chatClient,
  collect,
  framesOf,
  post,
  postAndStall,
  runBody,
  typesOf,
} from './clients';
import { ASKS_FOR_INPUT, exposed, gate, mounted, SpelledOutTokens } from './mounted';

const counting = ({ messages }) => says(`${messages.length} so far`);
const contents = ({ agent }) => agent.messages.map(({ content }) => content);
const eventsOf = async (response) => (await collect(framesOf(response))).map(({ data }) => data);
const deltasOf = (events) =>
  events.filter(({ type }) => type === 'TEXT_MESSAGE_CONTENT').map(({ delta }) => delta);

async function server({ token, ...options } = {}) {
  const host = await mounted({ script: counting, ...options });
  const endpoint = `${host.url}/chat/agui/ops`;
  return {
    ...host,
    endpoint,
    chat: chatClient(endpoint, { threadId: 'thread', token }),
  };
}

async function writer(options = {}) {
  const scale = fakeTool('scale');
  const script = [callsTool(scale, { replicas: 3 }), says('Done.'), says('Again.')];
  return { ...(await server({ tools: [scale], script, ...options })), scale };
}

it('lists the exposed workloads to anyone, each at its own path', async () => {
  const custom = exposed('db', [], { agui: { endpoint_path: '/v1/db', auth: { scopes: ['db'] } } });
  const workloads = [exposed('ops'), custom, exposed('inner', [], { agui: { expose: false } })];
  const token = 'agui-token-value';
  const { url } = await server({ workloads, env: { MAST_AGUI_TOKEN: token } });

  expect(await (await fetch(`${url}/chat/agui/agents.json`)).json()).toMatchObject([
    { name: 'ops', endpoint: '/chat/agui/ops', description: 'The ops workload.' },
    { name: 'db', endpoint: '/chat/v1/db', auth: { required: true, scopes: ['db'] } },
  ]);
  expect((await chatClient(`${url}/chat/v1/db`, { token }).say('hi')).at(-1).result).toBe(
    '1 so far',
  );
  expect((await post(`${url}/chat/agui/inner`, runBody('hi'), { token })).status).toBe(404);
});

describe('sessions', () => {
  it.each([
    ['per_thread', '3 so far', 1],
    ['per_run', '1 so far', 2],
  ])('follow the model %s', async (session_model, second, sessions) => {
    const { chat, mast } = await server({ bundle: { agui: { session_model } } });

    await chat.say('one');
    await chat.say([{ type: 'text', text: 'two' }]);

    expect(contents(chat)).toEqual(['one', '1 so far', expect.anything(), second]);
    expect((await mast.list()).sessions).toHaveLength(sessions);
  });

  it('take a run that is sent twice only once', async () => {
    const { endpoint, model } = await server();
    const body = runBody('hi');

    const [first, second] = await Promise.all(
      [1, 2].map(() => post(endpoint, body).then(eventsOf)),
    );

    expect(second).toEqual(first);
    expect(first.at(-1).result).toBe('1 so far');
    expect(model.requests).toHaveLength(1);
  });

  it('of another caller, workload or surface are not found', async () => {
    const token = 'ann:inject';
    const workloads = [exposed('ops'), exposed('db')];
    const { chat, url, endpoint, mast, model } = await server({
      workloads,
      providers: [SpelledOutTokens],
      token,
    });
    await chat.say('hi');
    await mast.run('hi', { session: 'agui-thread-lookalike' });

    const refused = await Promise.all([
      post(endpoint, runBody('hi'), { token: 'bob:inject' }),
      post(`${url}/chat/agui/db`, runBody('hi'), { token }),
      post(endpoint, runBody('hi', { threadId: 'lookalike' }), { token }),
    ]);

    expect(refused.map(({ status }) => status)).toEqual([404, 404, 404]);
    expect(model.requests).toHaveLength(2);
  });

  it("show a Task's report as the answer, not as a call", async () => {
    const { chat } = await server({
      bundle: { agent: { mode: 'Task' } },
      script: [finishes('Fine.')],
    });

    expect(typesOf(await chat.say('hi'))).not.toContain('TOOL_CALL_START');
    expect(contents(chat)).toEqual(['hi', 'Fine.']);
  });
});

describe('interrupts', () => {
  it.each(['per_thread', 'per_run'])('are answered once under %s', async (session_model) => {
    const { chat, scale, endpoint } = await writer({ bundle: { agui: { session_model } } });
    const parked = await chat.say('scale');

    expect((await chat.resume(parked, APPROVED)).at(-1).result).toBe('Done.');

    const resume = [{ interruptId: parked.at(-1).outcome.interrupts[0].id, ...APPROVED }];
    expect((await post(endpoint, runBody('', { resume }))).status).toBe(409);
    expect(scale.calls).toEqual([{ replicas: 3 }]);
  });

  it('are approved only with the approve scope, and cancelled without it', async () => {
    const scale = fakeTool('scale');
    const { chat, endpoint } = await server({
      tools: [scale],
      script: [1, 2].flatMap((replicas) => [callsTool(scale, { replicas }), says('Done.')]),
      providers: [SpelledOutTokens],
      token: 'ann:inject',
    });
    const first = await chat.say('scale');
    const resume = [{ interruptId: first.at(-1).outcome.interrupts[0].id, ...APPROVED }];

    expect((await post(endpoint, runBody('', { resume }), { token: 'ann:inject' })).status).toBe(
      403,
    );
    await chat.resume(first, { status: 'cancelled' });
    const second = await chat.say('scale');
    chat.agent.headers = { authorization: 'Bearer ann:inject,approve' };
    await chat.resume(second, APPROVED);

    expect(scale.calls).toEqual([{ replicas: 2 }]);
  });

  it("cannot be approved with the listener's shared token", async () => {
    const token = 'agui-token-value';
    const { chat, scale, endpoint } = await writer({ env: { MAST_AGUI_TOKEN: token }, token });
    const [{ id }] = (await chat.say('scale')).at(-1).outcome.interrupts;

    const body = runBody('', { resume: [{ interruptId: id, ...APPROVED }] });

    const response = await post(endpoint, body, { token });
    expect(response.status).toBe(403);
    expect(await response.text()).toContain('MAST_AGUI_TOKEN can chat but not approve');
    expect(scale.calls).toEqual([]);
  });

  it('for information are answered with no approve scope', async () => {
    const token = 'ann:inject';
    const { chat, model } = await server({
      ...ASKS_FOR_INPUT,
      providers: [SpelledOutTokens],
      token,
    });
    const parked = await chat.say('scale');
    expect(parked.at(-1).outcome.interrupts).toMatchObject([
      { reason: 'input_required', message: 'How many?' },
    ]);

    const events = await chat.resume(parked, { status: 'resolved', payload: 'seven' });

    expect(events.at(-1).result).toBe('Noted.');
    expect(JSON.stringify(model.results)).toContain('seven');
  });

  it("come from a coordinator's delegate, and then from the review of its report", async () => {
    const { chat, scale } = await writer({
      bundle: {
        dispatch: 'coordinator',
        agent: { mode: 'Task' },
        hitl: { require_approval: true },
      },
      script: {
        ops_coordinator: [callsTool('agent', { request: 'scale it' }), says('Scaled.')],
        agent: [callsTool('scale', { replicas: 3 }), finishes('done')],
      },
    });

    const write = await chat.say('scale');
    const review = await chat.resume(write, APPROVED);
    const done = await chat.resume(review, APPROVED);

    expect([write, review, done].map((events) => events.at(-1).outcome)).toMatchObject([
      { interrupts: [{ reason: 'tool_call' }] },
      { interrupts: [{ reason: 'confirmation' }] },
      { type: 'success' },
    ]);
    expect(scale.calls).toHaveLength(1);
  });

  it('under per_run lead only to a run of the same thread', async () => {
    const { chat, endpoint, scale } = await writer({
      bundle: { agui: { session_model: 'per_run' } },
    });
    const [{ id }] = (await chat.say('scale')).at(-1).outcome.interrupts;
    const statusOf = async (interruptId, more) =>
      (await post(endpoint, runBody('', { resume: [{ interruptId, ...APPROVED }], ...more })))
        .status;

    expect(await statusOf(id, { threadId: 'another' })).toBe(404);
    expect(await statusOf('i', { parentRunId: 'none' })).toBe(409);
    expect(await statusOf('i', { parentRunId: '\0' })).toBe(400);
    expect(scale.calls).toEqual([]);
  });

  it('that an operator has answered are let go, and the client catches up', async () => {
    const { chat, mast, scale } = await writer();
    const parked = await chat.say('scale');
    await mast.approve('agui-thread-thread');

    await chat.resume(parked, { status: 'cancelled' });

    expect(chat.agent.messages).toMatchObject([
      { role: 'user' },
      { toolCalls: [{ function: { name: 'scale', arguments: '{"replicas":3}' } }] },
      { role: 'tool' },
      { content: 'Done.' },
    ]);
    expect(scale.calls).toHaveLength(1);
  });

  it('stay open after a verdict that cannot be read, or a new message', async () => {
    const { chat, endpoint, scale } = await writer();
    const parked = await chat.say('scale');
    const { interrupts } = parked.at(-1).outcome;
    const resume = [{ interruptId: interrupts[0].id, status: 'resolved', payload: 'sure' }];

    expect((await post(endpoint, runBody('', { resume }))).status).toBe(400);
    const events = await eventsOf(await post(endpoint, runBody('yes, approve it')));

    expect(events.at(-1).outcome.interrupts).toEqual(interrupts);
    expect(scale.calls).toEqual([]);
  });
});

describe('streams', () => {
  it('send each token as it comes, and store only the whole message', async () => {
    let heard = 0;
    const tokens = ['The ', 'pod ', 'is ', 'fine.'];
    const speak = async (_, options) => {
      const { onText } = options;
      for (const [sent, token] of tokens.entries()) {
        onText(token);
        await until(() => heard > sent);
      }
      options.onText = () => {};
      return says(tokens.join(''));
    };
    const { chat, mast } = await server({ script: [speak] });

    const events = await chat.say('hi', ({ delta }) => delta && heard++);

    expect(deltasOf(events)).toEqual(tokens);
    expect(JSON.stringify(await mast.events('agui-thread-thread'))).not.toContain('"pod "');
  });

  it('end with one RUN_ERROR when the run throws, and then nothing', async () => {
    const fail = (_, { onText }) => {
      onText('Half a');
      throw new TypeError('private detail');
    };
    const { endpoint, metrics } = await server({ script: fail });

    const events = await eventsOf(await post(endpoint, runBody('hi')));

    expect(typesOf(events).filter((type) => type.startsWith('RUN_'))).toEqual([
      'RUN_STARTED',
      'RUN_ERROR',
    ]);
    expect(events.at(-1)).toMatchObject({ type: 'RUN_ERROR', code: 'internal' });
    expect(JSON.stringify(events)).not.toContain('private detail');
    expect(await metrics()).toMatch(/^mast_agui_runs_total\{.*"error".*} 1$/m);
  });

  it('say that a session was aborted, during a run and before one', async () => {
    const { chat, mast, model } = await server({ script: [gate().wait] });
    const during = chat.say('hi');
    await until(() => model.requests.length);

    await mast.abort('agui-thread-thread');

    expect((await during).at(-1)).toMatchObject({ type: 'RUN_ERROR', code: 'aborted' });
    expect((await chat.say('hello?')).at(-1)).toMatchObject({ type: 'RUN_ERROR', code: 'aborted' });
  });

  it('stay open with heartbeats while a tool is silent', async () => {
    const { open, wait } = gate();
    const look = fakeTool('look', { effect: 'read_only', run: wait });
    const { endpoint } = await server({
      tools: [look],
      script: [callsTool(look), says('Seen.')],
      env: { MAST_SSE_HEARTBEAT: '5ms' },
    });
    let beats = 0;

    const response = await post(endpoint, runBody('hi'));
    const frames = await collect(framesOf(response, () => ++beats === 5 && open()));

    expect(frames.at(-1).data.result).toBe('Seen.');
  });

  it('lose nothing and repeat nothing for a client that hangs up and runs again', async () => {
    const { open, wait } = gate();
    const look = fakeTool('look', { effect: 'read_only', run: wait });
    const script = [together(says('One.'), callsTool(look)), says('Two.')];
    const { chat, mast, model } = await server({ tools: [look], script });
    await chat.say('hi', ({ type }) => type === 'TOOL_CALL_END' && chat.agent.abortRun());
    open('seen');
    await until(async () => (await mast.get('agui-thread-thread')).pendingTurns === 0);

    await chat.run();

    expect(contents(chat)).toEqual(['hi', 'One.', '{"output":"seen"}', 'Two.']);
    expect(chat.agent.messages[1].toolCalls).toHaveLength(1);
    expect(model.requests).toHaveLength(2);
  });

  it('share one wait among clients that rejoin, which outlasts the first to hang up', async () => {
    const { open, wait } = gate();
    const look = fakeTool('look', { effect: 'read_only', run: wait });
    const script = [callsTool(look), says('Seen.')];
    const { app, endpoint } = await server({ tools: [look], script });
    const body = runBody('hi');
    const responses = [await post(endpoint, body)];
    await until(() => look.calls.length);
    const waits = jest.spyOn(app.get(TurnRunner, { strict: false }), 'settled');
    const hungUp = new Promise((resolve) =>
      app.getHttpServer().once('request', (_, served) => served.once('close', resolve)),
    );
    const leaver = await post(endpoint, body);
    responses.push(await post(endpoint, body), await post(endpoint, body));

    await leaver.body.cancel();
    await hungUp;
    open();

    for (const response of responses)
      expect((await eventsOf(response)).at(-1).result).toBe('Seen.');
    expect(waits).toHaveBeenCalledTimes(1);
  });

  it('hold little for a client that stops reading, while the turn goes on', async () => {
    const [piece, pieces] = ['x'.repeat(32 * 1024), 384];
    let [held, response] = [0, undefined];
    const flood = async (_, options) => {
      for (let sent = 0; sent < pieces; sent++) {
        options.onText(piece);
        await new Promise(setImmediate);
        held = Math.max(held, response.writableLength);
      }
      options.onText = () => {};
      return says(piece.repeat(pieces));
    };
    const { app, endpoint, mast, model } = await server({ script: [flood] });
    app.getHttpServer().once('request', (_, served) => (response = served));
    const readAll = await postAndStall(endpoint, runBody('hi'));

    await until(() => model.requests.length);
    await until(async () => (await mast.get('agui-thread-thread')).pendingTurns === 0);

    expect(held).toBeLessThan(512 * 1024);
    const events = (await readAll()).map(({ data }) => data);
    expect(deltasOf(events).join('')).toHaveLength(piece.length * pieces);
    expect(events.at(-1).type).toBe('RUN_FINISHED');
  });
});

describe('refusals', () => {
  it('are plain HTTP, before any stream', async () => {
    const { endpoint } = await server({
      bundle: { agui: { auth: { scopes: ['chat'] } } },
      providers: [SpelledOutTokens],
      env: { MAST_AGUI_RATE: '0.001', MAST_AGUI_BURST: '2' },
    });
    const run = (token, body = runBody('hi')) => post(endpoint, body, { token });

    expect((await run()).status).toBe(401);
    expect((await run('ann:inject')).status).toBe(403);
    expect((await run('ann:chat', runBody(' '))).status).toBe(400);
    expect((await eventsOf(await run('ann:chat'))).at(-1).type).toBe('RUN_FINISHED');
    const limited = await run('ann:chat');
    expect([limited.status, limited.headers.has('retry-after')]).toEqual([429, true]);
  });

  it('meet a web page unless its origin is listed', async () => {
    const listed = 'https://chat.example';
    const { endpoint } = await server({ env: { MAST_AGUI_ORIGINS: listed } });
    const allowed = (response) => response.headers.get('access-control-allow-origin');
    const preflight = (origin) => fetch(endpoint, { method: 'OPTIONS', headers: { origin } });
    const run = (origin) => post(endpoint, runBody('hi'), { headers: { origin } });

    expect(allowed(await preflight(listed))).toBe(listed);
    expect(allowed(await run(listed))).toBe(listed);
    expect(allowed(await preflight('https://other.example'))).toBeNull();
    expect((await run('https://other.example')).status).toBe(403);
  });
});
