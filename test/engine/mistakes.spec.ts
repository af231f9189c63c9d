import { NestFactory } from '@nestjs/core';
import { z } from 'zod';
import { callsTool, fakeTool, finishes } from '../../libs/testing';
import * as mast from '../../src';
import { silentLogger } from '../../src/modules/host';
import { testHost } from '../support/host';

const { createMast, Mast, MastModule } = mast;
const IN_MEMORY = { store: ':memory:', env: {} };

function plugin(point, options, methods = {}) {
  class Mine {}
  Object.assign(Mine.prototype, methods);
  point(options)(Mine);
  return Mine;
}

async function startApp(imports, providers = []) {
  const root = { module: class App {}, imports, providers };
  const settings = { logger: false, abortOnError: false } as const;
  await (await NestFactory.createApplicationContext(root, settings)).close();
}

describe.each([
  ['createMast', (options) => createMast(options).then((host) => host.close())],
  ['forRoot', (options) => startApp([MastModule.forRoot(options)])],
  [
    'forRootAsync',
    (options) => startApp([MastModule.forRootAsync({ useFactory: async () => options })]),
  ],
  ['startTestHost', testHost],
])('%s', (_entry, start) => {
  it.each([
    [{ workload: './x' }, 'no option "workload". Did you mean "workloads"?'],
    [{ workloads: './x' }, '"workloads" must be a list'],
    [{ watchdog: 'enforced' }, '"watchdog" must be one of warn, feedback, enforce'],
    [{ schedules: 'false' }, '"schedules" must be true or false'],
    [{ limits: { runningTurn: 1 } }, 'no limit "runningTurn". Did you mean "runningTurns"?'],
    [{ limits: { runningTurns: 0 } }, '"runningTurns" must be a number above 0'],
    [{ limits: { toolTimeoutMs: '5m' } }, '"toolTimeoutMs" must be a number above 0'],
  ])('refuses %j', async (options, cause) => {
    await expect(start({ ...IN_MEMORY, ...options })).rejects.toThrow(cause);
  });
});

it('refuses options that are not an object, and forRootAsync with no factory', async () => {
  await expect(createMast('./x')).rejects.toThrow('options must be an object');
  expect(() => MastModule.forRootAsync({ workloads: [] })).toThrow('needs a useFactory');
});

describe('an application', () => {
  const user = { provide: 'user', inject: [Mast], useFactory: (service) => service };
  const host = () => MastModule.forRoot(IN_MEMORY);

  it.each([
    ['a bare MastModule', () => [MastModule], 'not MastModule itself'],
    ['a bare MastModule beside a host', () => [host(), MastModule], 'not MastModule itself'],
    ['two hosts', () => [host(), host()], 'imported more than once'],
  ])('is refused with %s', async (_what, imports, cause) => {
    await expect(startApp(imports(), [user])).rejects.toThrow(cause);
  });
});

describe('a malformed plugin', () => {
  it.each([
    [{ inputSchema: undefined }, 'needs a JSON Schema as its inputSchema'],
    [{ inputSchema: z.object({}) }, 'has zod in its inputSchema'],
    [{ inputSchema: { service: z.string() } }, 'has zod in its inputSchema'],
    [{ name: 'roll back' }, 'needs a name of letters'],
    [{ effect: 'readonly' }, 'has the effect "readonly"'],
    [{ timeoutMs: '5s' }, 'needs a timeoutMs above 0'],
  ])('stops startup if it is a tool (%#)', async (fault, cause) => {
    const options = { name: 'a', description: 'Acts.', inputSchema: {}, ...fault };
    const providers = [plugin(mast.Tool, options, { run: jest.fn() })];
    await expect(testHost({ providers })).rejects.toThrow(`The tool Mine ${cause}`);
  });

  it('is not one whose zod schema was converted', async () => {
    const tool = fakeTool('a.b', {
      effect: 'read_only',
      inputSchema: z.toJSONSchema(z.object({})),
    });
    const host = await testHost({ tools: [tool], script: [callsTool(tool, {}), finishes('ok')] });
    await host.mast.run('go');
    expect(tool.calls).toEqual([{}]);
  });

  it.each([
    ['Tool', { name: 'a' }, 'has no method run()'],
    ['ToolInterceptor', { name: 'a' }, 'has no method intercept()'],
    ['ModelInterceptor', { name: 'a' }, 'has no method intercept()'],
    ['ModelProvider', { name: 'a' }, 'has no method generate()'],
    ['DispatchShape', { name: 'a' }, 'has no method run()'],
    ['Redactor', { name: 'a' }, 'has no method redact()'],
    ['JournalSubscriber', { name: 'a' }, 'has no method onEvent()'],
    ['Notifier', { name: 'a' }, 'has no method send()'],
    ['AlertIntake', { name: 'a' }, 'has no method read()'],
    ['Authenticator', { name: 'a' }, 'has no method authenticate()'],
    ['ReadinessCheck', { name: 'a' }, 'has no method check()'],
    ['BundleBlock', { name: 'a' }, 'needs a JSON Schema as its schema'],
    ['Redactor', undefined, 'has no name'],
    ['ToolInterceptor', { name: 'a', before: 'gate' }, 'needs a list of names for before'],
  ])('stops startup as @%s(%j)', async (point, options, cause) => {
    const providers = [plugin(mast[point], options)];
    await expect(testHost({ providers })).rejects.toThrow(`Mine ${cause}`);
  });
});

describe('a wrong return value', () => {
  it.each([
    ['is async', async (text) => text],
    ['rejects', () => Promise.reject(new Error('hunter2'))],
    ['returns nothing', () => undefined],
  ])('withholds the result if a redactor %s', async (_what, redact) => {
    const read = fakeTool('read', { effect: 'read_only', run: () => 'hunter2' });
    const error = jest.fn();
    const host = await testHost({
      tools: [read],
      script: [callsTool(read, {}), finishes('ok')],
      providers: [plugin(mast.Redactor, { name: 'mine' }, { redact })],
      logger: { ...silentLogger, error },
    });
    await host.mast.run('go');
    expect(host.model.results).toEqual([{ output: expect.stringContaining('withheld') }]);
    expect(error.mock.calls[0][0].error).toContain('"mine" must return a string');
  });

  it('names the model interceptor that returns nothing', async () => {
    const intercept = async (call, next) => void (await next(call));
    const providers = [plugin(mast.ModelInterceptor, { name: 'mine' }, { intercept })];
    const host = await testHost({ providers, script: [finishes('ok')] });
    expect((await host.mast.run('go')).error.message).toMatch(/interceptor "mine".*nothing/);
  });

  it('names the provider that returns no parts', async () => {
    const methods = { supports: (id) => id === 'm', generate: async () => ({ text: 'hi' }) };
    const providers = [plugin(mast.ModelProvider, { name: 'mine' }, methods)];
    const host = await testHost({ providers, model: 'm' });
    expect((await host.mast.run('go')).error.message).toMatch(/provider "mine".*no list of parts/);
  });
});

it('refuses a result in place of its session id', async () => {
  const scale = fakeTool('scale');
  const host = await testHost({ tools: [scale], script: [callsTool(scale, {})] });
  const result = await host.runUntilPaused('go');
  await expect(host.mast.approve(result)).rejects.toThrow('a session id must be a string');
});
