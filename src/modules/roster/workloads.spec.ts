import { Test } from '@nestjs/testing';
import { BundleBlock, ConfigProblem, DispatchShape, ModelProvider, Tool } from '../../../libs/sdk';
import { specialistFile, writeFiles } from '../../../test/support/bundle-files';
import { BUILT_IN_PROVIDERS } from '../../plugins/providers';
import { HostModule, silentLogger } from '../host';
import { RosterModule, Workloads } from '.';

function plugin(decorator, methods = {}) {
  class Plugin {}
  Object.assign(Plugin.prototype, { run: jest.fn(), generate: jest.fn() }, methods);
  decorator(Plugin);
  return Plugin;
}

const prepare = jest.fn();
const PLUGINS = [
  plugin(DispatchShape({ name: 'single' })),
  plugin(DispatchShape({ name: 'planner' })),
  plugin(DispatchShape({ name: 'coordinator' }), { suits: () => true }),
  plugin(DispatchShape({ name: 'fanout', before: ['coordinator'] }), {
    suits: (roster) => roster.has('_synthesis'),
  }),
  plugin(DispatchShape({ name: 'bounded' }), {
    check: ({ workload }) => (workload.planner ? [new ConfigProblem('no_planner', 'x')] : []),
  }),
  plugin(Tool({ name: 'page', description: '', inputSchema: {} })),
  plugin(Tool({ name: 'lookup', description: '', inputSchema: {}, effect: 'read_only' })),
  plugin(BundleBlock({ name: 'freeze', schema: { type: 'string' } }), {
    checkBlock: (block) => (block === 'never' ? [new ConfigProblem('bad_freeze', 'y')] : []),
  }),
  plugin(ModelProvider({ name: 'acme' }), { supports: (id) => id === 'acme-1', prepare }),
];

async function start(workloads, options = {}) {
  const logger = { ...silentLogger, info: jest.fn(), warn: jest.fn() };
  const useFactory = () => ({ workloads, logger, env: {}, ...options });
  const app = await Test.createTestingModule({
    imports: [HostModule.forRootAsync({ useFactory }), RosterModule],
    providers: [...BUILT_IN_PROVIDERS, ...PLUGINS],
  }).compile();
  const loaded = app.get(Workloads);
  const problems = await loaded.load().then(
    () => [],
    (error) => error.problems,
  );
  const warnings = logger.warn.mock.calls.map(([{ code }]) => code);
  return { loaded, problems, codes: problems.map(({ code }) => code), warnings, logger };
}

const grant = (...tools) => ({ tools: { mcp: [{ server: 'k8s', tools }] } });
const EXECUTOR = { capability: 'change_executor', ...grant('scale') };
const bundle = (keys = {}, specialist = {}, tools = []) => ({
  name: 'w',
  mcp: { servers: { k8s: { transport: 'stdio', command: 'k8s' } } },
  tool_catalog: { tools: [{ name: 'get', mutating: false }, ...tools] },
  specialists: [{ name: 'a', description: 'Looks.', tools: [], ...specialist }],
  ...keys,
});

beforeEach(() => prepare.mockClear());

describe('the shape', () => {
  const planner = { enabled: true };

  it.each([
    [{}, {}, 'coordinator'],
    [{}, { defaultDispatch: 'single' }, 'single'],
    [{ dispatch: 'fanout' }, { defaultDispatch: 'single' }, 'fanout'],
    [{ dispatch: 'fanout' }, { dispatch: 'bounded' }, 'bounded'],
    [{ planner }, { dispatch: 'fanout' }, 'planner'],
    [{ specialists: [{ name: '_synthesis', description: 'x', tools: [] }] }, {}, 'fanout'],
  ])('of %j under %j is %s', async (keys, options, shape) => {
    expect((await start([bundle(keys)], options)).loaded.first.shape).toBe(shape);
  });

  it('is asked to judge a planner when it is bounded', async () => {
    expect((await start([bundle({ planner, dispatch: 'bounded' })])).codes).toEqual(['no_planner']);
  });

  it('must exist', async () => {
    const { problems } = await start([bundle({ dispatch: 'fanot' })]);
    expect(problems).toMatchObject([{ hint: expect.stringContaining('bounded, fanout') }]);
  });

  it('is one chat agent when there is no workload', async () => {
    const { loaded } = await start([], { dispatch: 'fanout' });
    expect(loaded.get('(none)')).toMatchObject({
      shape: 'single',
      roster: { specialists: [{ mode: 'Chat', tools: { mcp: [] } }] },
    });
  });
});

describe('a read_only specialist', () => {
  it.each([
    grant('get', 'scale'),
    grant(),
    { tools: undefined },
    { tools: { mcp: [], builtin: ['page'] } },
    { tools: { mcp: [], builtin: ['unheard_of'] } },
  ])('is refused with %j', async (keys) =>
    expect((await start([bundle({}, keys)])).codes).toEqual(['roster_capability_split']),
  );

  it.each([
    grant('get'),
    { mode: 'SingleTurn', tools: undefined },
    { tools: { mcp: [], builtin: ['lookup'] } },
  ])('is accepted with %j', async (keys) =>
    expect(await start([bundle({}, keys)])).toMatchObject({ codes: [], warnings: [] }),
  );

  it.each(['get', 'request_operator_input'])('is warned that %s grants nothing', async (name) => {
    const result = await start([bundle({}, { tools: { mcp: [], builtin: [name] } })]);
    expect(result).toMatchObject({ codes: [], warnings: ['roster_unknown_builtin'] });
  });
});

describe('startup', () => {
  const rules = (...list) => ({ hitl: { rules: list.map((tool) => ({ tool, action: 'deny' })) } });
  const exposed = {
    a2a: { expose: true, skill_name: 's' },
    agui: { expose: true, endpoint_path: '/p' },
  };

  it.each([
    ['roster_name_collision', bundle({}, { ...EXECUTOR, name: 'scale' })],
    ['roster_precondition_read', bundle({}, {}, [{ name: 'x', precondition: { read: 'list' } }])],
    ['rule_no_tool', bundle(rules('scael'), EXECUTOR)],
    ['rule_no_tool', bundle(rules('get'), EXECUTOR)],
    ['bad_freeze', bundle({ freeze: 'never' })],
  ])('refuses with %s', async (code, definition) => {
    expect((await start([definition])).codes).toEqual([code]);
  });

  it('warns of rules that never apply', async () => {
    const result = await start([bundle(rules('delete_*', 'sc*', 'scale'), EXECUTOR)]);
    expect(result).toMatchObject({ codes: [], warnings: ['rule_no_tool', 'rule_unreachable'] });
  });

  it('refuses workloads that a caller could not tell apart', async () => {
    const { problems } = await start([bundle(exposed), bundle(exposed)]);
    expect(problems.map(({ message }) => message).join()).toMatch(
      /name "w".*skill "s".*path "\/p"/,
    );
  });

  it('reports faults in files, rosters and flags together, before touching a provider', async () => {
    const cwd = writeFiles({
      'workload.yaml': 'name: w\nbugdet: {}',
      'specialists/a.tmpl': specialistFile('tools:\n  builtin: [page]'),
    });
    const { problems } = await start(['.'], { cwd, model: 'acme-1' });
    expect(problems).toMatchObject([
      { code: 'config_unknown_key' },
      { code: 'roster_capability_split', location: { file: 'specialists/a.tmpl', line: 4 } },
    ]);
    expect(prepare).not.toHaveBeenCalled();
    expect((await start(['.'], { cwd, model: 'nonsense' })).problems).toHaveLength(3);
  });

  it('prepares the provider once, and not for a check', async () => {
    await start([bundle()], { model: 'acme-1', checkOnly: true });
    expect(prepare).not.toHaveBeenCalled();
    await (await start([bundle()], { model: 'acme-1' })).loaded.load();
    expect(prepare).toHaveBeenCalledTimes(1);
  });

  it.each([
    [{}, 0],
    [{ checkOnly: true }, 1],
    [{ model: 'acme-1' }, 1],
  ])('under %j keeps %i MCP servers', async (options, count) => {
    const { loaded } = await start([bundle()], options);
    expect(loaded.first.roster.workload.mcpServers).toHaveLength(count);
  });

  it('logs each override and who can change things', async () => {
    const { logger } = await start([bundle({}, EXECUTOR)]);
    expect(logger.info.mock.calls.map(([fields]) => fields)).toEqual([
      { workload: 'w', tool: 'get', mutating: false },
      { workload: 'w', specialists: ['a'] },
    ]);
  });
});
