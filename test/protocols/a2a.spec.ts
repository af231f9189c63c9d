import { ListTasksRequest } from '@a2a-js/sdk';
import { TaskNotCancelableError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import { callsTool, fakeTool, finishes, says, together } from '../../libs/testing';
import { TaskStore } from '../../src/modules/a2a/task.store';
import { HostLifecycle } from '../../src/modules/sessions';
import { until } from '../support/host';
import { POSTGRES } from '../support/store';
import {
  a2aClient,
  collect,
  framesOf,
  interruptsOf,
  legacyClient,
  post,
  postAndStall,
  rpcBody,
  verdictOn,
} from './clients';
import { ASKS_FOR_INPUT, exposed, gate, mounted, SpelledOutTokens } from './mounted';

const HI = { text: 'hi' };
const AT_ONCE = { configuration: { returnImmediately: true } };
const V1 = { 'a2a-version': '1.0' };
const TEXT = { message: { parts: [{ kind: 'text', text: 'hi' }] } };
const echo = ({ messages }) => says(`heard ${messages.at(-1).text}`);

async function server({ token, ...options } = {}) {
  const host = await mounted({ script: echo, ...options });
  const base = `${host.url}/agents`;
  const send = (method, params, more) => post(`${base}/a2a`, rpcBody(method, params), more);
  const rpc = async (...call) => (await send(...call)).json();
  return { ...host, base, send, rpc, client: await a2aClient(base, token) };
}

function writer(options = {}) {
  const scale = fakeTool('scale');
  const script = [callsTool(scale, { replicas: 3 }), says('Done.'), says('Noted.')];
  return server({ tools: [scale], script, ...options }).then((host) => ({ ...host, scale }));
}

/** The turn says "one", waits in a tool until the gate opens, and says "two". */
async function slowServer(options = {}) {
  const { open, wait } = gate();
  const look = fakeTool('look', { effect: 'read_only', run: wait });
  const script = [together(says('one'), callsTool(look)), says('two')];
  return { ...(await server({ tools: [look], script, ...options })), open, look };
}

describe('cards', () => {
  const workloads = [
    exposed('ops'),
    exposed('db'),
    exposed('inner', [], { a2a: { expose: false } }),
  ];

  it('list the exposed workloads to anyone, at the address that the caller used', async () => {
    const { base } = await server({ workloads, env: { MAST_A2A_TOKEN: 'a2a-token-value' } });
    const headers = { 'x-forwarded-proto': 'https', 'x-forwarded-host': 'mast.example' };

    const card = await (await fetch(`${base}/.well-known/agent-card.json`, { headers })).json();

    expect(card).toMatchObject({
      url: 'https://mast.example/agents/a2a',
      skills: [{ id: 'ops', description: 'The ops workload.' }, { id: 'db' }],
      capabilities: { streaming: true, pushNotifications: false },
      supportedInterfaces: [{ protocolVersion: '1.0' }, { protocolVersion: '0.3' }],
      security: [{ bearer: [] }],
    });
    expect((await fetch(`${base}/.well-known/agent-card/inner.json`)).status).toBe(404);
  });

  it("pick a skill by metadata or by a workload's own card, and never by guessing", async () => {
    const { base, client, rpc, mast } = await server({ workloads });
    const { url } = await (await fetch(`${base}/.well-known/agent-card/db.json`)).json();
    const viaCard = async (...call) => (await post(url, rpcBody(...call))).json();

    const ops = await client.send(HI, { metadata: { skillId: 'ops' } });
    const { result: db } = await viaCard('message/send', TEXT);

    expect((await mast.get(ops.id)).workload).toBe('ops');
    expect((await mast.get(db.id)).workload).toBe('db');
    expect((await viaCard('tasks/get', { id: ops.id })).error.code).toBe(-32001);
    for (const metadata of [undefined, { skillId: 'inner' }]) {
      expect((await rpc('message/send', { ...TEXT, metadata })).error.code).toBe(-32004);
    }
  });
});

describe('tasks', () => {
  it('take data alone, and give a structured report as text and data', async () => {
    const output_schema = { type: 'object', properties: { cause: { type: 'string' } } };
    const { client, model } = await server({
      bundle: { agent: { mode: 'Task', output_schema } },
      script: [finishes({ cause: 'oom' })],
    });

    const task = await client.send({ data: { pod: 'web' } });

    expect(model.requests[0].messages[0].text).toContain('{"pod":"web"}');
    expect(task.artifacts[0].parts).toMatchObject([
      { text: expect.stringContaining('oom') },
      { data: { cause: 'oom' } },
    ]);
  });

  it('go on after they have finished in 0.3, and not in 1.0', async () => {
    const { base, client } = await server();
    const { id: taskId } = await client.send(HI);

    await expect(client.send(HI, { taskId })).rejects.toThrow(/already completed/);
    await expect(client.cancel(taskId)).rejects.toThrow(TaskNotCancelableError);
    const old = await legacyClient(base);
    const again = await old.send({ text: 'more' }, { taskId });

    expect(again.artifacts[0].parts[0].text).toBe('heard more');
    const { history } = await client.get(taskId, { historyLength: 3 });
    expect(history.map(({ parts }) => parts[0].text)).toEqual(['heard hi', 'more', 'heard more']);
    expect(await old.cancel(taskId)).toMatchObject({ status: { state: 'canceled' } });
    expect((await client.get(taskId)).artifacts).toBeUndefined();
  });

  it("leave an operator's follow-up out of the history", async () => {
    const { client, url } = await server({ script: [says('one'), says('two')] });
    const { id } = await client.send(HI);
    await post(`${url}/mast/follow-up`, { session_id: id, message: 'between us' });

    const { history } = await client.get(id, { historyLength: 10 });

    expect(history.map(({ parts }) => parts[0].text)).toEqual(['hi', 'one', 'two']);
  });

  it('cut a history, and a page of tasks, at 4 MiB', async () => {
    const script = () => says('word '.repeat(190_000));
    const { rpc } = await server({ script, facts: { contextWindow: 10 ** 8 } });
    const say = async (taskId) =>
      (await rpc('message/send', { message: { ...TEXT.message, taskId } })).result;
    const { id } = await say();
    for (const taskId of [id, id, id, id, undefined]) await say(taskId);
    const list = async (pageToken) =>
      (await rpc('ListTasks', { historyLength: 10, pageToken }, { headers: V1 })).result;

    const first = await list();
    const second = await list(first.nextPageToken);

    expect([first, second].map(({ tasks }) => tasks.map(({ history }) => history.length))).toEqual([
      [2],
      [8],
    ]);
    expect(second.nextPageToken).toBeFalsy();
  });

  it('take plain text as the answer to a request for information', async () => {
    const { client, model } = await server(ASKS_FOR_INPUT);
    const asking = await client.send(HI);
    expect(interruptsOf(asking)).toMatchObject([{ message: 'How many?', answerable: true }]);

    const task = await client.send({ text: 'seven' }, { taskId: asking.id });

    expect(task.artifacts[0].parts).toEqual([{ text: 'Noted.' }]);
    expect(JSON.stringify(model.results)).toContain('seven');
  });

  it('stop when canceled, however often', async () => {
    const { client, look, model } = await slowServer();
    const streamed = client.stream(HI);
    await until(() => look.calls.length);
    const [{ id }] = (await client.client.listTasks(ListTasksRequest.fromJSON({}))).tasks;

    expect((await client.cancel(id)).status.state).toBe('TASK_STATE_CANCELED');
    expect((await client.cancel(id)).status.state).toBe('TASK_STATE_CANCELED');

    expect((await streamed).at(-1).statusUpdate.status.state).toBe('TASK_STATE_CANCELED');
    expect(model.requests).toHaveLength(1);
  });

  it('say why they failed, and are counted', async () => {
    const { client, metrics } = await server({ script: [] });

    expect((await client.send(HI)).status).toMatchObject({
      state: 'TASK_STATE_FAILED',
      message: { parts: [{ text: expect.stringContaining('no line 1') }] },
    });
    expect(await metrics()).toMatch(/^mast_a2a_server_tasks_total\{.*"failed".*} 1$/m);
  });

  it('are listed newest first, in pages, by context and by state', async () => {
    const { client, rpc } = await server({ script: [says('a'), says('b')] });
    const ids = [];
    for (const contextId of ['one', 'two', 'one'])
      ids.push((await client.send(HI, { contextId })).id);
    const list = async (params) => (await rpc('ListTasks', params, { headers: V1 })).result;
    const idsOf = ({ tasks }) => tasks.map(({ id }) => id);

    const first = await list({ pageSize: 2 });
    const second = await list({ pageSize: 2, pageToken: first.nextPageToken });

    expect([first, second].map(idsOf)).toEqual([[ids[2], ids[1]], [ids[0]]]);
    expect([first.totalSize, second.nextPageToken]).toEqual([3, '']);
    expect(idsOf(await list({ contextId: 'one' }))).toEqual([ids[2], ids[0]]);
    expect(idsOf(await list({ status: 'TASK_STATE_FAILED' }))).toEqual([ids[2]]);
    expect(idsOf(await list({ statusTimestampAfter: '2999-01-01T00:00:00Z' }))).toEqual([]);
  });

  (POSTGRES ? it : it.skip)('are followed and answered on another replica', async () => {
    const { client, store, scale } = await writer({ bundle: { a2a: { allow_approvals: true } } });
    const task = await client.send(HI);
    const bundle = { a2a: { allow_approvals: true } };
    const other = await server({ store, bundle, tools: [scale], script: () => says('Done.') });

    expect(await other.client.get(task.id)).toEqual(task);
    const frames = await other.client.stream(verdictOn(task, 'approve'), { taskId: task.id });

    expect(frames.at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
    expect(scale.calls).toHaveLength(1);
  });
});

describe('approvals', () => {
  it('are left to an operator unless the bundle opts in', async () => {
    const { client, scale, mast } = await writer();
    const task = await client.send(HI);
    expect(interruptsOf(task)).toMatchObject([
      { kind: 'call', tool: 'scale', args: { replicas: 3 }, answerable: false },
    ]);

    const answer = client.send(verdictOn(task, 'approve'), { taskId: task.id });
    await expect(answer).rejects.toThrow(/403.*allow_approvals/s);
    expect(scale.calls).toEqual([]);

    await mast.approve(task.id);
    expect((await client.get(task.id)).status.state).toBe('TASK_STATE_COMPLETED');
  });

  it('are never given by free text, or by a verdict that cannot be read', async () => {
    const { client, scale } = await writer({ bundle: { a2a: { allow_approvals: true } } });
    const task = await client.send(HI);
    const ids = { taskId: task.id };

    const still = await client.send({ text: '{"verdict":"approve"}' }, ids);
    await expect(client.send(verdictOn(task, 'maybe'), ids)).rejects.toThrow(/verdict/);
    const rejected = await client.send(verdictOn(task, 'reject'), ids);

    expect(interruptsOf(still)).toEqual(interruptsOf(task));
    expect(rejected.status.state).not.toBe('TASK_STATE_INPUT_REQUIRED');
    expect(scale.calls).toEqual([]);
  });
});

describe('streams', () => {
  const said = (frames) =>
    frames.flatMap(({ data }) => data.result.status?.message?.parts[0].text ?? []);

  it('stay open with heartbeats while a tool is silent', async () => {
    const { send, open } = await slowServer({ env: { MAST_SSE_HEARTBEAT: '5ms' } });
    let beats = 0;

    const response = await send('message/stream', TEXT);
    const frames = await collect(framesOf(response, () => ++beats === 5 && open()));

    expect(frames.at(-1).data.result).toMatchObject({
      final: true,
      status: { state: 'completed' },
    });
  });

  it('go on from Last-Event-ID with no gap and no repeat, though the task has ended', async () => {
    const { send, open, client } = await slowServer();
    const seen = [];
    for await (const frame of framesOf(await send('message/stream', TEXT))) {
      if (seen.push(frame) === 2) break;
    }
    const { id } = seen[0].data.result;
    open();
    await until(async () => (await client.get(id)).artifacts);

    const headers = { 'last-event-id': seen[1].id };
    const rest = await collect(framesOf(await send('tasks/resubscribe', { id }, { headers })));

    expect(said([...seen, ...rest])).toEqual(['one', 'two']);
    expect(rest.at(-1).data.result.status.state).toBe('completed');
    expect((await (await send('tasks/resubscribe', { id })).json()).error.code).toBe(-32004);
  });

  it('hold little for a client that stops reading, while the turn goes on', async () => {
    const look = fakeTool('look', { effect: 'read_only', run: ({ step }) => step });
    const texts = Array.from({ length: 24 }, (_, step) => String(step).padEnd(2 ** 19, '.'));
    const steps = texts.map((text, step) => together(says(text), callsTool(look, { step })));
    const { app, base, mast } = await server({
      tools: [look],
      script: [...steps, says('24')],
      facts: { contextWindow: 1e8 },
    });
    let response;
    app.getHttpServer().once('request', (_, served) => (response = served));

    const readAll = await postAndStall(`${base}/a2a`, rpcBody('message/stream', TEXT));
    await until(async () => (await mast.list()).sessions[0].pendingTurns === 0);

    expect(response.writableLength).toBeLessThan(2 ** 20);
    expect(said(await readAll()).map((text) => parseInt(text))).toEqual([...texts.keys(), 24]);
  });

  it('read the ended task once for all its subscribers', async () => {
    const { app, client, send, open, look } = await slowServer();
    const { id } = await client.send(HI, AT_ONCE);
    await until(() => look.calls.length);
    const subscribe = () => send('SubscribeToTask', { id }, { headers: V1 });
    const responses = await Promise.all(Array.from({ length: 10 }, subscribe));
    const reads = jest.spyOn(app.get(TaskStore, { strict: false }), 'find');

    open();

    for (const response of responses) {
      const { data } = (await collect(framesOf(response))).at(-1);
      expect(data.result.statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
    }
    // On Postgres, a subscriber that is still catching up reads for itself.
    if (!POSTGRES) expect(reads).toHaveBeenCalledTimes(1);
  });

  it('can be joined while the task runs', async () => {
    const { client, open, look } = await slowServer();
    const { id } = await client.send(HI, AT_ONCE);
    await until(() => look.calls.length);

    const kinds = [];
    for await (const { payload } of client.client.resubscribeTask({ id })) {
      kinds.push(payload.$case);
      open();
    }

    expect(kinds).toEqual(['task', 'statusUpdate', 'artifactUpdate', 'statusUpdate']);
  });
});

describe('refusals', () => {
  it("do not tell another caller's task, or another surface's session, from none", async () => {
    const token = 'ann:inject';
    const { client, rpc, mast } = await server({ providers: [SpelledOutTokens], token });
    const { id: anns } = await client.send(HI);
    const { session: lookalike } = await mast.run('hi', { session: `a2a-${'0'.repeat(32)}` });
    const bob = { token: 'bob:inject' };

    for (const id of [anns, lookalike, 'incident-1']) {
      const continued = { message: { ...TEXT.message, taskId: id } };
      expect((await rpc('message/send', continued, bob)).error.code).toBe(-32001);
      for (const method of ['tasks/get', 'tasks/cancel', 'tasks/resubscribe']) {
        expect((await rpc(method, { id }, bob)).error.code).toBe(-32001);
      }
    }
    await expect(client.get(lookalike)).rejects.toThrow(TaskNotFoundError);
    expect((await rpc('ListTasks', {}, { ...bob, headers: V1 })).result.totalSize).toBe(0);
    expect((await client.get(anns)).status.state).toBe('TASK_STATE_COMPLETED');
  });

  it("are 401 without a credential, and 403 without the skill's scope", async () => {
    const bundle = { a2a: { auth: { scopes: ['triage'] } } };
    const { send } = await server({ bundle, providers: [SpelledOutTokens] });
    const statusOf = async (token) => (await send('message/send', TEXT, { token })).status;

    expect(await Promise.all([undefined, 'ann:inject', 'ann:triage'].map(statusOf))).toEqual([
      401, 403, 200,
    ]);
  });

  it('meet everyone where a skill requires a credential and none is configured', async () => {
    const { send } = await server({ bundle: { a2a: { auth: { required: true } } } });

    expect((await send('message/send', TEXT)).status).toBe(401);
  });

  it("limit each caller's sends, and never a get", async () => {
    const env = { MAST_A2A_RATE: '0.001', MAST_A2A_BURST: '1' };
    const token = 'ann:inject';
    const { send, rpc, client } = await server({ env, providers: [SpelledOutTokens], token });
    const { id } = await client.send(HI);

    const refused = await send('message/stream', TEXT, { token });

    expect((await refused.json()).error.code).toBe(-32000);
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
    expect(await client.get(id)).toMatchObject({ id });
    expect(await rpc('message/send', TEXT, { token: 'bob:inject' })).toHaveProperty('result');
  });

  it('say that a method is of the other version, or that nothing is exposed', async () => {
    const { rpc } = await server({ bundle: { a2a: { expose: false } } });
    const errorOf = async (...call) => (await rpc(...call)).error;

    expect(await errorOf('SendMessage', TEXT)).toMatchObject({
      code: -32601,
      message: expect.stringMatching(/^A2A 0\.3 has no such method.*A2A-Version: 1\.0/),
    });
    expect((await errorOf('message/send', TEXT, { headers: V1 })).message).toMatch(/^A2A 1\.0 has/);
    expect((await errorOf('message/send', TEXT)).message).toBe('no workload sets a2a.expose');
  });

  it('have the codes that the protocol gives them', async () => {
    const { rpc, app } = await server();
    const codeOf = async (...call) => (await rpc(...call)).error?.code;
    const file = { kind: 'file', file: { bytes: 'aGk=' } };

    expect(await codeOf('tasks/nothing', {})).toBe(-32601);
    expect(await codeOf('message/send', { message: { parts: [] } })).toBe(-32602);
    expect(await codeOf('message/send', { message: { parts: [file] } })).toBe(-32005);
    expect(await codeOf('tasks/pushNotificationConfig/list', { id: 'x' })).toBe(-32003);
    expect(await codeOf('GetTask', {}, { headers: { 'a2a-version': '2.0' } })).toBe(-32009);
    expect(await codeOf('message/send', TEXT, { headers: { 'a2a-version': '0.3.0' } })).toBe(
      undefined,
    );
    await app.get(HostLifecycle, { strict: false }).drain();
    expect(await codeOf('message/send', TEXT)).toBe(-32000);
  });
});
