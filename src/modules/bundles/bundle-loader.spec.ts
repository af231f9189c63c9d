import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Environment } from '../../../libs/sdk';
import { specialistFile, writeFiles } from '../../../test/support/bundle-files';
import { AjvSchemaValidator, Findings, loadBundles } from '.';

async function loadFrom(cwd, { sources = ['.'], env = {}, ...context } = {}) {
  const findings = new Findings();
  const bundles = await loadBundles(sources, {
    findings,
    cwd,
    environment: new Environment({ HOME: cwd, ...env }),
    blocks: [],
    readsMcp: true,
    fileBytes: 1024 * 1024,
    ...context,
  });
  return {
    workload: bundles[0]?.workload,
    problems: findings.problems.map(({ message }) => message),
    warnings: findings.warnings.map(({ message }) => message),
  };
}
const load = (files, options?) => loadFrom(writeFiles(files), options);
const withKeys = (yaml) => load({ 'workload.yaml': `name: w\n${yaml}` });
const withSchema = (schema) =>
  load({
    'workload.yaml': 'name: w',
    'specialists/a.tmpl': specialistFile('output_schema: ../s.json'),
    's.json': schema,
  });
const withServer = (server, top = {}, options?) =>
  load(
    {
      'workload.yaml': 'name: w\ntool_catalog: {mcp: [{server: db}]}',
      'mcp.json': { version: 1, servers: { db: server }, ...top },
    },
    options,
  );
const only = (text) => [expect.stringContaining(text)];
const names = (workload) => workload.specialists.map(({ name }) => name);

const FINDING = { type: 'object', properties: { cause: { type: 'string' } }, required: ['cause'] };
const FULL = {
  'workload.yaml': `name: triage
description: Triages.
dispatch: graph
fanout: {max_concurrency: -1}
specialists: [fixer, classifier]
tool_catalog:
  mcp: [{server: k8s}]
  tools:
    - {name: get, mutating: false}
    - name: scale
      precondition: {read: get, args_from: {name: deployment}, fields: [output.replicas]}
budget: {max_turns: 0, max_cost_usd: 5, max_wallclock_seconds: 300, max_daily_cost_usd: 50}
hitl_policy:
  approval_timeout: 1h30m
  approvers: [dana, 'group:sre']
  rules: [{tool: scale, when: {namespace: kube-*}, action: deny}]
safety: {watchdog: enforce}
edge_trigger:
  http: {path: /inject, auth: bearer}
  scheduled: {interval: 1m, prompt: Sweep.}
a2a: {expose: true, auth: {scopes: [run]}}
agui: {expose: true}
`,
  'specialists/classifier.md': specialistFile('mode: SingleTurn\ntier: small'),
  'specialists/fixer.tmpl': specialistFile(
    'capability: change_executor\noutput_schema: ../f.json\ntools: {mcp: [{server: k8s, tools: []}]}',
    'Fix {it}.\n---\nThen report.',
  ),
  'f.json': JSON.stringify(FINDING, null, 2),
  'mcp.json':
    '{"version": 1,\n"servers": {"k8s": {"transport": "stdio", "command": "$BIN/k", "timeout": "90s"}}}\n',
  'a2a/peer.yaml': 'name: peer\nendpoint: http://127.0.0.1:1/a2a\n',
};

describe('a workload directory', () => {
  it('gives a workload with its defaults filled in', async () => {
    const { workload, problems } = await load(FULL);
    expect(problems).toEqual([]);
    expect(workload).toMatchObject({
      name: 'triage',
      dispatch: 'graph',
      fanoutConcurrency: Infinity,
      budget: { maxTurns: undefined, maxCostUsd: 5, maxWallclockMs: 300_000, maxDailyCostUsd: 50 },
      hitl: {
        onMutation: 'require_approval',
        changeSetTtlMs: 600_000,
        approvalTimeoutMs: 5_400_000,
        approvers: ['dana', 'group:sre'],
        rules: [{ tool: 'scale', when: { namespace: 'kube-*' }, action: 'deny' }],
      },
      watchdog: 'enforce',
      schedule: { intervalMs: 60_000, jitterMs: 6000, prompt: 'Sweep.' },
      a2a: { skillName: 'triage', skillDescription: 'Triages.', allowApprovals: false },
      agui: { endpointPath: '/agui/triage', sessionModel: 'per_thread' },
      mcpServers: [{ name: 'k8s', command: '$BIN/k', envMode: 'inherit', timeoutMs: 90_000 }],
      remoteAgents: [{ name: 'peer', timeoutMs: 120_000 }],
      specialists: [
        {
          name: 'fixer',
          mode: 'Task',
          prompt: 'Fix {it}.\n---\nThen report.',
          tools: { mcp: [{ server: 'k8s', tools: undefined }] },
        },
        { name: 'classifier', capability: 'read_only', tools: { mcp: undefined } },
      ],
    });
    expect(workload.catalog.get('scale').precondition).toMatchObject({ scope: 'change_set' });
    expect(workload.locate('hitl', 'rules', 0)).toEqual({ file: 'workload.yaml', line: 16 });
    expect(workload.specialists[1].locate('tier').line).toBe(4);
  });

  it.each([
    ['a BOM', (text) => `\uFEFF${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['no final newline', (text) => text.trimEnd()],
    ['spaces after the fences', (text) => text.replace(/^---\n([^]*?)^---$/m, '--- \n$1---\t')],
  ])('reads the same with %s', async (_name, resave) => {
    const files = Object.entries(FULL).map(([name, text]) => [name, resave(text)]);
    const { workload } = await load(Object.fromEntries(files));
    expect(workload.digest).toBe((await load(FULL)).workload.digest);
  });

  it('changes its digest with a prompt, a schema or the catalog', async () => {
    const edits = [
      {},
      { 'specialists/classifier.md': specialistFile('mode: SingleTurn\ntier: small', 'Other.') },
      { 'f.json': { ...FINDING, required: [] } },
      { 'workload.yaml': FULL['workload.yaml'].replace('false', 'true') },
    ];
    const loaded = await Promise.all(edits.map((edit) => load({ ...FULL, ...edit })));
    expect(new Set(loaded.map(({ workload }) => workload.digest)).size).toBe(edits.length);
  });

  it('follows the symlinks of a ConfigMap, and skips backups and prose', async () => {
    const cwd = writeFiles({
      'é x/specialists/..2027/b.tmpl': specialistFile(),
      'é x/..2027/workload.yaml': 'name: w',
      'é x/specialists/cafe\u0301.tmpl': specialistFile(),
      'é x/specialists/README.md': '# Notes',
      'é x/specialists/b.tmpl~': 'junk',
      'é x/specialists/b.tmpl.bak': 'junk',
      'é x/specialists/#b.tmpl#': 'junk',
      'é x/specialists/.b.tmpl.swp': 'junk',
      'é x/workload.yaml.orig': 'junk',
      'é x/specialists/._b.tmpl': 'junk',
    });
    symlinkSync('..2027/workload.yaml', join(cwd, 'é x/workload.yaml'));
    symlinkSync('..2027/b.tmpl', join(cwd, 'é x/specialists/b.tmpl'));
    symlinkSync('nowhere', join(cwd, 'é x/specialists/.#b.tmpl'));
    const { workload, problems, warnings } = await loadFrom(cwd, { sources: ['é x'] });
    expect([...problems, ...warnings]).toEqual([]);
    expect(names(workload)).toEqual(['b', 'café']);
  });

  it('reads a whole bundle mounted from one ConfigMap, before and after an update', async () => {
    const under = (folder, files) =>
      Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
    const edited = { ...FULL, 'f.json': { ...FINDING, required: [] } };
    const cwd = writeFiles({ ...under('..1', FULL), ...under('..2', edited) });
    for (const name of new Set(Object.keys(FULL).map((path) => path.split('/')[0]))) {
      symlinkSync(`..data/${name}`, join(cwd, name));
    }
    for (const [version, files] of [
      ['..1', FULL],
      ['..2', edited],
    ]) {
      rmSync(join(cwd, '..data'), { force: true });
      symlinkSync(version, join(cwd, '..data'));
      expect((await loadFrom(cwd)).workload.digest).toBe((await load(files)).workload.digest);
    }
  });

  it('loads only the roster, whatever else is in the folder', async () => {
    const { workload, problems } = await load({
      'workload.yaml': 'name: w\nspecialists: [renamed]',
      'specialists/a.tmpl': specialistFile('name: renamed'),
      'specialists/draft.tmpl': '---\nmode: nonsense\n---',
    });
    expect([problems, names(workload)]).toEqual([[], ['renamed']]);
  });

  it('reads empty values, YAML 1.1 booleans, numeric names, anchors and merge keys', async () => {
    const { workload, problems } = await load({
      'workload.yaml': `x-read: &read {mutating: no}
name: 1.10
dispatch: ""
budget:
specialists: [404]
tool_catalog:
  tools: [{<<: *read, name: get}]
---
`,
      'specialists/404.tmpl': specialistFile('model:\ntools: []'),
    });
    expect(problems).toEqual([]);
    expect(workload).toMatchObject({ name: '1.10', dispatch: undefined });
    expect(workload.catalog.get('get').mutating).toBe(false);
    expect(workload.specialists[0].tools).toEqual({ mcp: [], builtin: [] });
  });

  it('drops the grant of a server that the bundle lacks, with a warning', async () => {
    const { workload, warnings } = await load({
      'workload.yaml': 'name: w',
      'specialists/a.tmpl': specialistFile('tools: {mcp: [{server: gone}]}'),
    });
    expect(workload.specialists[0].tools.mcp).toEqual([]);
    expect(warnings).toEqual(only('a.tmpl:3: the grant of "gone" is dropped'));
  });

  it('reports every problem at once, each with its file and line', async () => {
    const { problems } = await load({
      'workload.yaml': `name: w
budget:
  max_trns: 3
hitl: {change_set_ttl: soon}
specialists: [a, b, fixr]`,
      'specialists/a.tmpl': specialistFile('model: m\ntier: small'),
      'specialists/b.tmpl': '---\nmode: task\n---\n',
      'specialists/fixer.tmpl': specialistFile(),
    });
    expect(problems).toEqual([
      'workload.yaml:3: unknown key "max_trns" in budget. Did you mean "max_turns"?',
      expect.stringMatching(/^workload.yaml:4: hitl.change_set_ttl must be a duration/),
      'specialists/a.tmpl:4: tier cannot be set beside model.',
      'specialists/b.tmpl:2: description is required.',
      'specialists/b.tmpl:2: mode must be one of Task, SingleTurn, Chat, not "task".',
      expect.stringMatching(/^workload.yaml:5: .*"fixr". Did you mean "fixer"\?/),
    ]);
  });

  const bomb = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  it.each([
    ['hitl: {on_mutation: apply}\nhitl_policy: {}', 'another spelling'],
    ['name: again', ':2: repeats the key "name"'],
    ['budget: {max_cost_usd: -1}', 'must be >= 0'],
    ['budget: {max_cost_usd: .nan}', 'must be a number'],
    ['tool_catalog: {tools: [{name: a}, {name: a}]}', 'repeats "a"'],
    ['agui: {endpoint_path: chat}', 'agui.endpoint_path'],
    ['description: [unclosed', 'is not valid YAML'],
    ['hitl: {rules: [{tool: *, action: deny}]}', 'starts with "*" must be in quotes'],
    ['edge_trigger:\n  scheduled:\n    cron: */5 * * * *', 'starts with "*" must be in quotes'],
    ['description: Diagnoses: OOM', 'holds ": " must be in quotes'],
    ['---\nname: second', 'more than one document'],
    ['x-loop: &a [*a]', 'follows no complete anchor'],
    [`x-0: &a0 text\n${bomb.join('\n')}`, 'grows too large'],
    [`x-deep: ${'['.repeat(80)}${']'.repeat(80)}`, 'nested more than 64'],
    ['__proto__: {planner: 1}', 'unknown key "__proto__"'],
    ['"\\e[2Jkey": 1', 'unknown key "\\u001b[2Jkey"'],
  ])('refuses bad input %#', async (yaml, expected) => {
    expect((await withKeys(yaml)).problems).toEqual(only(expected));
  });

  it.each([
    ['```yaml\nname: w\n```', 'Markdown code fence'],
    ['// Triage\nname: w', 'a comment that starts with "/"'],
    ['name:\u00a0w\ndispatch: graph', 'no-break space'],
  ])('names what was pasted along with %j', async (text, cause) => {
    expect((await load({ 'workload.yaml': text })).problems).toEqual(only(cause));
  });

  it('takes a file at the limits of size and aliases, and refuses one more of either', async () => {
    const sized = (bytes) => load({ 'workload.yaml': 'name: w\ndescription: '.padEnd(bytes, 'x') });
    const aliased = (count) => withKeys(`x-a: &a text\nx-b: [${'*a, '.repeat(count)}]`);
    expect((await sized(1024 * 1024)).problems).toEqual([]);
    expect((await sized(1024 * 1024 + 1)).problems).toEqual(only('over the limit of 1048576'));
    expect((await aliased(1000)).problems).toEqual([]);
    expect((await aliased(1001)).problems).toEqual(only('more than 1000 aliases'));
  });

  it('refuses an empty file', async () => {
    expect((await load({ ...FULL, 'mcp.json': '\n' })).problems).toEqual(['mcp.json: is empty.']);
  });

  it('refuses a file that is not UTF-8', async () => {
    const { problems } = await load({ 'workload.yaml': Buffer.from('name: é', 'latin1') });
    expect(problems).toEqual(only('is not UTF-8'));
  });

  it('lets the environment override the budget, even to unlimited', async () => {
    const env = { MAST_BUDGET_MAX_COST_USD: '0', MAST_BUDGET_MAX_WALLCLOCK_SECONDS: '9' };
    const { budget } = (await load(FULL, { env })).workload;
    expect(budget).toMatchObject({ maxCostUsd: undefined, maxWallclockMs: 9000 });
    const { problems } = await load(FULL, { env: { MAST_BUDGET_MAX_COST_USD: '-1' } });
    expect(problems).toEqual(only('MAST_BUDGET_MAX_COST_USD'));
  });

  it("validates a plugin's block", async () => {
    const blocks = [{ name: 'freeze', schema: { ...FINDING, additionalProperties: false } }];
    const good = await load({ 'workload.yaml': 'name: w\nfreeze: {cause: x}' }, { blocks });
    expect(good.workload.blocks).toEqual({ freeze: { cause: 'x' } });
    const bad = await load({ 'workload.yaml': 'name: w\nfreeze:\n  cause: 1' }, { blocks });
    expect(bad.problems).toEqual(['workload.yaml:3: freeze.cause must be text, not 1.']);
  });
});

describe('a schedule', () => {
  const scheduled = (keys) => withKeys(`edge_trigger: {scheduled: {${keys}}}`);

  it.each([
    ['interval: 24h', { intervalMs: 86_400_000, jitterMs: 30_000 }],
    ['interval: 1h, jitter: 0s', { jitterMs: 0 }],
    ['cron: "30 2 * * *"', { cron: '30 2 * * *', timezone: 'UTC', jitterMs: 0 }],
  ])('reads %s', async (keys, expected) => {
    expect((await scheduled(keys)).workload.schedule).toMatchObject(expected);
  });

  it.each([
    ['prompt: x', 'either interval or cron'],
    ['interval: 15', 'must be a duration'],
    ['interval: 500ms', 'at least 1s'],
    ['interval: 1m, jitter: 1m', 'must be shorter'],
    ['cron: "* * * * *", jitter: 2m', 'must be shorter'],
    ['cron: "61 * * * *"', 'cannot be used'],
    ['cron: "0 0 30 2 *"', 'never comes'],
    ['cron: "0 0 * * *", timezone: Mars/Base', 'must be a time zone'],
  ])('refuses %s', async (keys, expected) => {
    expect((await scheduled(keys)).problems).toEqual(only(expected));
  });
});

describe('an output schema', () => {
  const holding = (cause) => ({ type: 'object', properties: { cause } });

  it("is translated from Gemini's dialect, and refuses keys that it does not declare", async () => {
    const { workload } = await withSchema({
      type: 'OBJECT',
      propertyOrdering: ['cause'],
      properties: { cause: { type: 'STRING', enum: ['oom'], nullable: true, minLength: '1' } },
    });
    const { outputSchema } = workload.specialists[0];
    const validator = new AjvSchemaValidator();
    expect(validator.problemWith(outputSchema, { cause: null })).toBeUndefined();
    expect(validator.problemWith(outputSchema, { cause: 'x' })).toContain('"cause"');
    expect(validator.problemWith(outputSchema, { casue: 'oom' })).toContain('"casue"');
  });

  it('may use all of JSON Schema', async () => {
    const { problems } = await withSchema({
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      $defs: { level: { enum: [1, 2] } },
      ...holding({ anyOf: [{ $ref: '#/$defs/level' }, { const: 'none' }] }),
      oneOf: [{ required: ['cause'] }, { maxProperties: 0 }],
    });
    expect(problems).toEqual([]);
  });

  it.each([
    [{ ...FINDING, propertys: {} }, 's.json:11: propertys in the output schema is not a JSON'],
    [holding({ description: 'x' }), 'has no type'],
    [holding('string'), 'must be a schema'],
    [holding({ type: 'text' }), 'must be one of'],
    [holding({ type: 'array' }), 'no items'],
    [holding({ type: 'object' }), 'no properties'],
    [holding({ $ref: '#/$defs/gone' }), 'cannot be used'],
    [{ ...FINDING, required: ['other'] }, 'names "other"'],
    [{ type: 'string' }, 'type: object at its top level'],
    ['{"type": object}', 'is not valid JSON'],
  ])('is refused when it is %j', async (schema, expected) => {
    expect((await withSchema(schema)).problems).toEqual(only(expected));
  });

  it('is one object for all the specialists that share its file', async () => {
    const file = specialistFile('output_schema: ../s.json');
    const files = Array.from({ length: 200 }, (_, n) => [`specialists/s${n}.tmpl`, file]);
    const { workload } = await load({
      'workload.yaml': 'name: w',
      's.json': FINDING,
      ...Object.fromEntries(files),
    });
    expect(workload.specialists).toHaveLength(200);
    expect(new Set(workload.specialists.map(({ outputSchema }) => outputSchema)).size).toBe(1);
  });
});

describe('mcp.json', () => {
  const stdio = { transport: 'stdio', command: '${BIN}/db' };

  it('compares commands with the allowlist after expanding both', async () => {
    const top = { command_allowlist: ['/opt/db'] };
    expect((await withServer(stdio, top, { env: { BIN: '/opt' } })).problems).toEqual([]);
    const { problems } = await withServer(stdio, top, { env: { BIN: '/tmp' } });
    expect(problems).toEqual(only('mcp.json:6: servers.db.command "${BIN}/db" is not in'));
  });

  it('gives Google OAuth its default scope', async () => {
    const server = { transport: 'http', url: 'http://127.0.0.1:1', auth: { google_oauth: {} } };
    const { workload } = await withServer({ ...server, timeout_seconds: 2, no_digest: true });
    expect(workload.mcpServers).toMatchObject([
      { timeoutMs: 2000, googleOauthScopes: [expect.stringContaining('cloud-platform')] },
    ]);
  });

  it.each([
    [{ command: 'x' }, {}, 'transport is required'],
    [{ transport: 'http' }, {}, 'url is required'],
    [{ transport: 'http', url: '${URL}' }, {}, 'must be an http'],
    [{ ...stdio, env_passthrough: ['A'] }, {}, 'needs env_mode "clean"'],
    [stdio, { version: 2 }, 'version must be one of 1'],
    [stdio, { servers: { dv: stdio } }, 'workload.yaml:2: no MCP server named "db"'],
  ])('refuses %j %j', async (server, top, expected) => {
    expect((await withServer(server, top)).problems).toEqual(only(expected));
  });

  it('is not read for a model that calls no tools', async () => {
    const { workload, problems } = await load({ ...FULL, 'mcp.json': '{' }, { readsMcp: false });
    expect([problems, workload.mcpServers, workload.mcpServerNames]).toEqual([[], [], ['k8s']]);
  });
});

describe('discovery by name', () => {
  const root = (folder, description = folder) => ({
    [`${folder}/workloads/any.yml`]: `name: triage\ndescription: ${description}\nspecialists: [a]`,
    [`${folder}/specialists/a.tmpl`]: specialistFile(),
    [`${folder}/specialists/b.tmpl`]: specialistFile(),
  });
  const sources = ['triage'];

  it('uses the first root that exists', async () => {
    const files = { ...root('named'), ...root('.agents') };
    const local = await load(files, { sources });
    expect([local.workload.description, names(local.workload)]).toEqual(['.agents', ['a']]);
    const named = await load(files, { sources, env: { MAST_CONFIG_DIR: 'named' } });
    expect(named.workload.description).toBe('named');
    const missing = await load(files, { sources, env: { MAST_CONFIG_DIR: 'gone' } });
    expect(missing.problems[0]).toContain('MAST_CONFIG_DIR');
  });

  it('is not misled by a directory of the same name that holds no bundle', async () => {
    const cwd = writeFiles(root('.agents'));
    mkdirSync(join(cwd, 'triage'));
    expect((await loadFrom(cwd, { sources })).workload.name).toBe('triage');
  });

  it.each([
    ['workloads/z.yaml', 'name: triage', 'is taken by'],
    ['workloads/z.yaml', 'name: z\nspecialists: [gone]', 'no specialist named "gone"'],
    ['specialists/c.tmpl', 'No frontmatter.', 'must open with'],
    ['specialists/a.md', specialistFile(), 'is taken by'],
    ['a2a/peer.yaml', 'name: peer', 'or endpoint is required'],
  ])('refuses a fault in %s, though it was not asked for', async (file, text, expected) => {
    const { problems } = await load({ ...root('.agents'), [`.agents/${file}`]: text }, { sources });
    expect(problems).toEqual(only(expected));
  });

  it('suggests the nearest name', async () => {
    const { problems } = await load(root('.agents'), { sources: ['triag'] });
    expect(problems).toEqual(only('Did you mean "triage"?'));
  });
});

describe('a bundle as an object', () => {
  it('uses all of its servers, shares its schemas, and is left as it was', async () => {
    const specialists = ['a', 'b'].map((name) => ({
      name,
      description: 'x',
      output_schema: FINDING,
    }));
    const mcp = { servers: { db: { transport: 'stdio', command: 'db' } } };
    const bundle = { name: 'w', specialists, mcp, dispatch: undefined };
    const before = structuredClone(bundle);
    const { workload, problems } = await load({}, { sources: [bundle] });
    expect([problems, workload.mcpServerNames]).toEqual([[], ['db']]);
    expect(workload.specialists[0].outputSchema).toBe(workload.specialists[1].outputSchema);
    expect(bundle).toEqual(before);
  });

  it('names the part that is wrong', async () => {
    const bundle = { name: 'w', specialists: [{ name: 'a', description: 'x', promt: 'y' }] };
    expect((await load({}, { sources: [bundle] })).problems).toEqual([
      'bundle "w", specialist "a": unknown key "promt". Did you mean "prompt"?',
    ]);
  });
});
