import { once } from 'node:events';
import { request } from 'node:http';
import { until } from '../support/host';
import {
  APPROVE,
  ASYNC,
  ledgerWorkload,
  metricsOf,
  modelThatFollowsSteps,
  read,
  scale,
  startOps,
} from './support';

const model = modelThatFollowsSteps();
let daemon;
let firstScrape;

beforeAll(async () => {
  const others = [{ name: 'db' }, { name: 'metered', budget: { max_turns: 3 } }];
  daemon = await startOps(model, { args: others.map((it) => `--workload=${ledgerWorkload(it)}`) });
  firstScrape = await metricsOf(daemon);
});

const completed = (session) => daemon.logged('turn complete', { session, outcome: 'completed' });

describe('/inject', () => {
  it('gives the model the body as it was sent, and answers when the turn has ended', async () => {
    const body = '{"uid":"as-sent", "id": 9007199254740993, "anything":["<é>"]}';

    const reply = await daemon.post('/inject', body, { headers: { 'content-type': 'text/plain' } });

    expect(reply).toMatchObject({ status: 202, text: 'accepted\n' });
    expect(model.requests('as-sent').map((it) => it.userTexts)).toEqual([[`INJECT ${body}`]]);
  });

  it('describes the result to a client that accepts JSON', async () => {
    expect(await daemon.postJson('/inject', { uid: 'json', steps: [read()] })).toMatchObject({
      session: 'incident-json',
      workload: 'ops',
      state: 'idle',
      outcome: 'completed',
      output: { result: 'done' },
      questions: [],
      usage: { model_calls: 2 },
    });
    expect(await daemon.postJson('/inject', { steps: [scale('web')] })).toMatchObject({
      state: 'paused',
      outcome: 'parked',
      questions: [{ kind: 'call', tool: 'scale_deployment', args: { name: 'web', replicas: 3 } }],
    });
  });

  it('starts a fresh session for each incident with no uid', async () => {
    const replies = await Promise.all([{}, {}].map((body) => daemon.postJson('/inject', body)));

    expect(replies[0].session).not.toBe(replies[1].session);
  });

  it('makes a session in each workload that one uid is sent to', async () => {
    const send = async (path) => (await daemon.postJson(path, { uid: 'both' })).session;

    expect(await send('/inject')).toBe('incident-both');
    expect(await send('/workloads/db/inject')).toBe('incident-both@db');
    expect(await send('/workloads/db/inject')).toBe('incident-both@db');
    expect(await send('/workloads/ops/inject')).toBe('incident-both');
    expect((await daemon.post('/workloads/nope/inject', {})).status).toBe(404);
  });

  it('answers before the turn ends, for a client that prefers that', async () => {
    const reply = await daemon.post('/inject', { uid: 'async', steps: [{ hold: 'async' }] }, ASYNC);

    expect(reply.status).toBe(202);
    expect(reply.headers.get('preference-applied')).toBe('respond-async');
    model.release('async');
    await completed('incident-async');
  });

  it('finishes the turn of a client that hangs up', async () => {
    const client = new AbortController();
    const body = { uid: 'gone', steps: [{ hold: 'gone' }, read('read_status', { name: 'gone' })] };
    const sent = daemon.post('/inject', body, { signal: client.signal });
    await model.held('gone');

    client.abort();
    await expect(sent).rejects.toThrow(/abort/);
    await daemon.get('/healthz');
    model.release('gone');

    await completed('incident-gone');
    expect(daemon.ran('gone', 'read_status')).toHaveLength(1);
  });

  it('runs one turn for an Idempotency-Key, and refuses the key for another body', async () => {
    const keyed = { headers: { 'idempotency-key': 'delivery-1' } };
    const send = () => daemon.postJson('/inject', { reason: 'Repeated' }, keyed);

    const replies = [...(await Promise.all([send(), send(), send()])), await send()];

    const { session } = replies[0];
    expect(replies).toMatchObject(replies.map(() => ({ session, output: { result: 'done' } })));
    expect(model.requests('Repeated')).toHaveLength(1);
    expect((await daemon.post('/inject', { reason: 'Other' }, keyed)).status).toBe(409);
  });

  it('stores a message to a parked session, and runs it after the verdict', async () => {
    const question = await daemon.park('behind');

    const reply = await daemon.postJson('/inject', { uid: 'behind', note: 'second message' });
    expect(reply.outcome).toBe('queued');
    expect(model.requests('second message')).toEqual([]);

    await daemon.post('/resume', { ...question, response: APPROVE });
    await until(() => model.requests('second message').length > 0);
  });

  it('answers 500 for a turn that fails, and logs the cause', async () => {
    const reply = await daemon.post('/inject', { uid: 'fails', steps: [{ status: 400 }] });

    expect(reply).toMatchObject({ status: 500, text: 'dispatch failed\n' });
    const line = await daemon.logged('turn failed', { session: 'incident-fails', level: 'ERROR' });
    expect(line.error).toContain('mock failure 400');
  });

  it.each([
    ['', 'must be a JSON object'],
    ['[]', 'must be a JSON object'],
    ['{"uid":', 'not valid JSON'],
    [Buffer.from([0x7b, 0x22, 0xff, 0x22, 0x3a, 0x31, 0x7d]), 'not valid JSON'],
    ['{"uid":7}', 'uid must be a string'],
    ['{"uid":"a:mast-ops"}', 'reserved'],
    ['{"uid":"a\\nb"}', 'control characters'],
  ])('refuses the body %j', async (body, cause) => {
    const reply = await daemon.post('/inject', body);

    expect(reply).toMatchObject({ status: 400, text: expect.stringContaining(cause) });
  });
});

describe('/resume', () => {
  it('leaves a question open after a bad verdict, and refuses a second answer', async () => {
    const question = await daemon.park('verdicts');
    const answer = (response) => daemon.post('/resume', { ...question, response });

    expect((await answer({ verdict: 'maybe' })).status).toBe(400);
    expect((await answer({ verdict: 'edit', args: { name: 'verdicts' } })).status).toBe(400);
    expect(await answer({ approved: true })).toMatchObject({ status: 202, text: 'resumed\n' });
    expect((await answer({ approved: true })).status).toBe(409);
    expect(daemon.ran('verdicts')).toHaveLength(1);
  });

  it('lifts a pause by its token, and takes a replay as done', async () => {
    await daemon.post('/inject', { uid: 'paused' });
    const { token } = await daemon.postJson('/pause', {
      session_id: 'incident-paused',
      reason: 'operator',
    });
    const refused = await daemon.post('/inject', { uid: 'paused' });
    expect(refused).toMatchObject({ status: 409, text: expect.stringContaining('session_paused') });

    expect((await daemon.post('/resume', { token })).status).toBe(202);
    expect((await daemon.post('/resume', { token })).status).toBe(202);
    expect((await daemon.post('/inject', { uid: 'paused' })).status).toBe(202);
  });
});

it('continues a finished session with a follow-up', async () => {
  await daemon.post('/inject', { uid: 'talk' });

  const body = { session_id: 'incident-talk', message: 'And the database?' };
  expect(await daemon.postJson('/follow-up', body)).toMatchObject({ outcome: 'completed' });

  const [{ userTexts }] = model.requests('And the database?');
  expect(userTexts.join()).toContain('"uid":"talk"');
});

it.each([
  ['/resume', {}, 'give either'],
  ['/resume', { token: 'mrt_x', session_id: 'a' }, 'give either'],
  ['/resume', { token: 'mrt_unknown' }, 'token'],
  ['/resume', { session_id: 'nobody', interrupt_id: 'q' }, 'nobody'],
  ['/resume', { Session_ID: 5 }, 'session_id must be a string'],
  ['/ack-effects', {}, 'session_id is required'],
  ['/ack-effects', { session_id: 'nobody' }, 'nobody'],
  ['/follow-up', { session_id: 'nobody', message: 'Why?' }, 'nobody'],
  ['/follow-up', { session_id: 'a', message: ' ' }, 'message must be some text'],
])('%s refuses %j', async (path, body, cause) => {
  expect(await daemon.post(path, body)).toMatchObject({
    status: 400,
    text: expect.stringContaining(cause),
  });
});

it('answers probes, and 404 on any other path', async () => {
  for (const path of ['/', '/healthz', '/readyz']) {
    expect(await daemon.get(path)).toMatchObject({ status: 200, text: 'ok\n' });
  }
  for (const path of ['/health', '/health/ready']) {
    expect((await daemon.get(path)).json).toMatchObject({ details: { store: { status: 'up' } } });
  }
  expect((await daemon.get('/health/live')).json.status).toBe('ok');
  expect((await daemon.get('/resume')).status).toBe(404);
  expect((await daemon.post('/nowhere', {})).status).toBe(404);
});

it.each([
  [{ origin: 'https://evil.example' }, 403],
  [{ origin: 'null' }, 403],
  [{ host: 'rebound.example' }, 403],
  [{ host: 'rebound.example', origin: 'http://rebound.example' }, 403],
  [{ origin: 'http://localhost:3000' }, 202],
])('with no authentication, answers a request with %j by %d', async (headers, status) => {
  const sent = request(`${daemon.url}/inject`, { method: 'POST', headers }).end('{}');
  const [response] = await once(sent, 'response');

  expect(response.resume().statusCode).toBe(status);
});

describe('/metrics', () => {
  it('has every series at 0 for every workload from the start, and nothing of the process', () => {
    const families = {
      mast_turns_total: 4,
      mast_model_calls_total: 1,
      mast_cost_usd_total: 1,
      mast_budget_trips_total: 1,
      mast_aborts_total: 1,
      mast_hitl_resumes_total: 1,
      mast_hitl_pauses_total: 1,
      mast_tokens_total: 2,
      mast_autoresume_total: 8,
      mast_marker_write_failures_total: 3,
      mast_gate_pauses_total: 2,
      mast_timed_pause_fires_total: 3,
      mast_scheduled_fires_total: 4,
      mast_a2a_server_tasks_total: 7,
      mast_agui_runs_total: 5,
      mast_agui_run_duration_seconds_bucket: 11,
      mast_open_questions: 1,
      mast_oldest_open_question_age_seconds: 1,
      mast_queue_depth: 1,
      mast_not_ready: 1,
      mast_model_call_duration_seconds_count: 1,
      mast_tool_call_duration_seconds_count: 1,
    };
    const names = Object.keys(firstScrape);
    const count = (family) =>
      names.filter((name) => name.startsWith(`${family}{`) && name.includes('"db"')).length;

    expect(Object.fromEntries(Object.keys(families).map((it) => [it, count(it)]))).toEqual(
      families,
    );
    expect(names.filter((name) => !/^mast_.*workload="/.test(name))).toEqual([]);
    expect(new Set(Object.values(firstScrape))).toEqual(new Set([0]));
  });

  it('follows a workload through a question, a queued turn, a budget trip and an abort', async () => {
    const series = async () =>
      Object.fromEntries(
        Object.entries(await metricsOf(daemon))
          .filter(([name]) => name.includes('"metered"'))
          .map(([name, value]) => [name.replace(/^mast_|workload="metered",?|[{}]/g, ''), value]),
      );
    const inject = (body) => daemon.postJson('/workloads/metered/inject', { uid: 'm', ...body });

    const { session: session_id } = await inject({ steps: [scale('m')] });
    await inject({ steps: [read(), read(), read()] });
    const parked = await series();
    expect(parked).toMatchObject({ open_questions: 1, queue_depth: 1, hitl_pauses_total: 1 });
    expect(parked.oldest_open_question_age_seconds).toBeGreaterThan(0);

    await daemon.post('/resume', { session_id, response: APPROVE });
    await daemon.logged('turn failed', { session: session_id });
    await daemon.post('/abort', { session_id });
    const ended = await series();
    expect(ended).toMatchObject({
      open_questions: 0,
      oldest_open_question_age_seconds: 0,
      queue_depth: 0,
      hitl_resumes_total: 1,
      model_calls_total: 3,
      model_call_duration_seconds_count: 3,
      tool_call_duration_seconds_count: 3,
      budget_trips_total: 1,
      aborts_total: 1,
      'turns_totaloutcome="ok"': 2,
      'turns_totaloutcome="budget_exceeded"': 1,
    });
    expect(ended.cost_usd_total).toBeGreaterThan(0);
    expect(ended['tokens_totalkind="prompt"']).toBeGreaterThan(0);
  });
});

it('logs only JSON, with the lines that scripts look for', async () => {
  const { session_id: session, interrupt_id } = await daemon.park('logged');

  await daemon.logged('HITL PAUSE', { session, interrupt_id });
  expect(await daemon.logged('turn complete', { session })).toMatchObject({
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    level: 'INFO',
    session_tokens: expect.any(Number),
    session_cost_usd: expect.stringMatching(/^\d\.\d{4}$/),
    session_model_calls: 1,
  });
  expect(daemon.output.split('\n').filter((line) => /^[^{]/.test(line))).toEqual([]);
});
