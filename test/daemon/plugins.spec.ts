import { join } from 'node:path';
import { writeFiles } from '../support/bundle-files';
import { mast } from '../support/daemon';
import { APPROVE, fixture, modelThatFollowsSteps, scale, startOps } from './support';

const model = modelThatFollowsSteps();
const DANA = { headers: { 'x-sso-user': 'dana@corp.test' } };
const UNRESOLVABLE = `module.exports = {
  module: class Team {},
  providers: [{ provide: 'a', inject: ['absent'], useFactory: () => 1 }],
}`;
let daemon;

beforeAll(async () => {
  const args = ['team.cjs', 'licence.mjs'].map((file) => `--plugin=${fixture(file)}`);
  daemon = await startOps(model, { args, listeners: ['attach'] });
});

it("protects our routes with a team's guard, and records the user that it sets", async () => {
  expect(await daemon.post('/inject', {})).toMatchObject({ status: 401, text: 'sign in first\n' });
  const question = await daemon.park('sso', [scale('sso')], DANA);
  const verdict = { ...question, response: { ...APPROVE, approver: 'somebody else' } };
  const reader = { headers: { ...DANA.headers, 'x-sso-scopes': 'read' } };

  expect((await daemon.post('/resume', verdict)).status).toBe(401);
  expect((await daemon.post('/resume', verdict, reader)).status).toBe(403);
  expect((await daemon.post('/resume', verdict, DANA)).status).toBe(202);
  await daemon.logged('HITL RESUME', { session: question.session_id, approver: 'dana@corp.test' });
});

it("serves a team's metrics beside ours", async () => {
  const { text } = await daemon.get('/metrics');
  expect(text).toContain('\ngateway_calls_total 0\n');
  expect(text).toContain('\nmast_turns_total{');
});

it("serves a team's controller on the main listener alone", async () => {
  const post = (options) => daemon.post('/gateway', { up: true }, options);

  expect(await post(DANA)).toMatchObject({ status: 201, json: { up: true } });
  expect((await post()).status).toBe(401);
  expect((await post({ ...DANA, listener: 'attach' })).status).toBe(404);
});

it('shows indicators from CommonJS and ESM in /health, which stays open', async () => {
  expect(await daemon.get('/health')).toMatchObject({
    status: 200,
    json: { details: { gateway: { status: 'up' }, licence: { expires: 'never' } } },
  });

  await daemon.post('/gateway', { up: false }, DANA);

  expect(await daemon.get('/health')).toMatchObject({
    status: 503,
    json: { error: { gateway: { status: 'down', region: 'eu' } } },
  });
  expect((await daemon.get('/health/live')).status).toBe(200);
  expect((await daemon.get('/metrics')).status).toBe(200);
});

it.each([
  ['the daemon', 'require("left-out")', "'left-out'\n  | Require stack:\n"],
  ['check', 'require("left-out")', "'left-out'\n  | Require stack:\n"],
  ['the daemon', UNRESOLVABLE, '\n  | Potential solutions:\n'],
  ['check', UNRESOLVABLE, '\n  | Potential solutions:\n'],
  ['the daemon', 'throw new Error("a\\nb\\u001b[2J")', 'a\n  | b\\u001b[2J\n'],
])('has %s quote the further lines of an error from a plugin (%#)', async (who, source, lines) => {
  const plugin = `--plugin=${join(writeFiles({ 'plugin.js': source }), 'plugin.js')}`;
  const args = who === 'check' ? ['check', '.'] : ['--listen=127.0.0.1:0'];

  expect(await mast([...args, plugin])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(lines),
  });
});

it.each([
  ['missing.js', 'no such plugin file'],
  ['empty.js', 'exports no Nest module'],
  ['throws.js', 'failed to load: out of order'],
])('names what is wrong with the plugin %s', async (file, cause) => {
  const folder = writeFiles({ 'empty.js': '', 'throws.js': 'throw new Error("out of order")' });

  const { code, stderr } = await mast(['--listen=127.0.0.1:0', `--plugin=${join(folder, file)}`]);

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect(stderr).toContain(file);
});
