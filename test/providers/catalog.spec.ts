import { costOf, Environment, ModelProvider, Roster } from '../../libs/sdk';
import { silentLogger } from '../../src/modules/host';
import { GoogleCredentials } from '../../src/plugins/providers';
import { catalogFor, scratchFolder } from './support';

const { folder, write } = scratchFolder();
const nameOf = ({ provider, id }) => `${provider} ${id}`;
const rootOf = async (options) => (await catalogFor(options)).root;
const problemsOf = (promise) =>
  promise.then(
    () => [],
    ({ problems }) => problems,
  );
const use = { usesRootModel: false };

function rosterOf(specialists, workload = {}) {
  const located = (file) => ({
    budget: {},
    locate: (...path) => ({ file: `${file}#${path.join('.')}` }),
  });
  return new Roster({
    ...located('workload'),
    name: 'triage',
    fallbackModels: [],
    specialists: specialists.map((fields, n) => ({
      ...located(`s${n}`),
      name: `s${n}`,
      ...fields,
    })),
    ...workload,
  });
}

const chainsOf = (catalog, { workload, specialists }) =>
  specialists.map((specialist) => catalog.modelsFor(workload, specialist).map(nameOf));

describe('the root model', () => {
  const project = { GOOGLE_CLOUD_PROJECT: 'acme' };

  it.each([
    [{}, 'echo echo'],
    [{ provider: 'scripted' }, 'scripted scripted'],
    [{ provider: 'gemini' }, 'gemini gemini-3.5-flash'],
    [{ provider: 'anthropic', defaultTier: 'frontier' }, 'anthropic claude-opus-5'],
    [{ model: 'claude-sonnet-5' }, 'anthropic claude-sonnet-5'],
    [{ model: 'claude-sonnet-5', env: project }, 'anthropic-vertex claude-sonnet-5'],
    [
      { model: 'claude-sonnet-5', env: { ...project, ANTHROPIC_API_KEY: 'k' } },
      'anthropic claude-sonnet-5',
    ],
    [{ provider: 'anthropic', env: project }, 'anthropic claude-sonnet-5'],
    [{ model: 'o3' }, 'openai o3'],
    [{ model: 'llama3', provider: 'openai' }, 'openai llama3'],
    [{ model: 'openai/openai/gpt-oss-20b' }, 'openai openai/gpt-oss-20b'],
  ])('for %j is %s', async (options, expected) => {
    expect(nameOf(await rootOf(options))).toBe(expected);
  });

  it.each([
    [{ provider: 'bedrock' }, 'is unknown'],
    [{ model: 'llama3' }, 'No provider serves'],
    [{ provider: 'gemini', model: 'claude-sonnet-5' }, 'conflicts'],
    [{ provider: 'anthropic', model: 'echo' }, 'conflicts'],
    [{ provider: 'openai' }, 'has no model for the tier'],
  ])('is a usage error for %j', async (options, text) => {
    expect(await problemsOf(rootOf(options))).toMatchObject([
      { code: 'provider_usage', message: expect.stringContaining(text) },
    ]);
  });

  it("can come from a team's own provider", async () => {
    @ModelProvider({ name: 'acme', tiers: { mid: 'acme-1' } })
    class AcmeProvider {
      generate = jest.fn();
      supports = (id) => id.startsWith('acme-');
      describe = () => ({ contextWindow: 8000, maxOutputTokens: undefined });
    }
    const { root } = await catalogFor({ provider: 'acme' }, [AcmeProvider]);
    expect(root).toMatchObject({ id: 'acme-1', contextWindow: 8000, maxOutputTokens: 16_384 });
  });
});

describe("a roster's models", () => {
  const mixed = rosterOf(
    [
      {},
      { tier: 'small', fallbackModels: [] },
      { model: 'gpt-5.4' },
      { model: 'gemini-3.5-flash' },
    ],
    { fallbackModels: ['gemini-3.5-flash'] },
  );

  it('cross providers, with fallbacks last and none twice', async () => {
    expect(chainsOf(await catalogFor({ provider: 'anthropic' }), mixed)).toEqual([
      ['anthropic claude-sonnet-5', 'gemini gemini-3.5-flash'],
      ['anthropic claude-haiku-4-5'],
      ['openai gpt-5.4', 'gemini gemini-3.5-flash'],
      ['gemini gemini-3.5-flash'],
    ]);
  });

  it('all collapse to an offline root, which needs no credential', async () => {
    const catalog = await catalogFor({ model: 'toolactor' });
    await catalog.prepare([{ roster: mixed, ...use }]);
    expect(chainsOf(catalog, mixed)).toEqual(Array(4).fill(['toolactor toolactor']));
  });

  it('are refused where they are written', async () => {
    const roster = rosterOf([{ model: 'claud-5' }, { tier: 'mid' }], {
      fallbackModels: ['o3', 'x'],
    });
    const problems = (await catalogFor({ model: 'gpt-5.4' })).check(roster, use);
    expect(problems.map(({ code, location }) => [code, location.file])).toEqual([
      ['model_unknown', 's0#model'],
      ['model_unknown', 'workload#fallback_models.1'],
      ['tier_unresolved', 's1#tier'],
    ]);
  });

  it('are checked as written by a check with no model flags', async () => {
    const roster = rosterOf([{ model: 'claud-5' }, { tier: 'mid' }]);
    expect((await catalogFor({ checkOnly: true })).check(roster, use)).toMatchObject([
      { code: 'model_unknown' },
    ]);
    expect((await catalogFor({})).check(roster, use)).toEqual([]);
  });

  it.each([
    [[{}], {}, []],
    [[{ budget: { maxCostUsd: 1 } }], {}, ['model_unpriced']],
    [[{}], { budget: { maxCostUsd: 1 } }, ['model_unpriced']],
    [[{}], { budget: { maxDailyCostUsd: 1 } }, ['model_unpriced']],
  ])('need a price only under a cost cap: %j %j', async (specialists, workload, codes) => {
    const roster = rosterOf(specialists, { ...workload, fallbackModels: ['openai/llama3'] });
    const problems = (await catalogFor({ provider: 'anthropic' })).check(roster, use);
    expect(problems.map(({ code }) => code)).toEqual(codes);
  });

  it('stop startup with every missing credential, and log each tier', async () => {
    const info = jest.fn();
    const catalog = await catalogFor({ provider: 'anthropic', logger: { ...silentLogger, info } });
    const problems = await problemsOf(catalog.prepare([{ roster: mixed, ...use }]));
    expect(problems.map(({ message }) => /\w+_KEY/.exec(message)[0])).toEqual([
      'ANTHROPIC_API_KEY',
      'GOOGLE_API_KEY',
      'OPENAI_API_KEY',
    ]);
    expect(info.mock.calls).toMatchObject([
      [{ tier: 'small', model: 'claude-haiku-4-5' }, expect.any(String)],
    ]);
  });

  it('stop startup on a base URL with no scheme', async () => {
    const catalog = await catalogFor({
      model: 'o3',
      env: { OPENAI_BASE_URL: 'localhost:11434/v1' },
    });
    const prepared = catalog.prepare([{ roster: rosterOf([]), usesRootModel: true }]);
    await expect(prepared).rejects.toThrow('OPENAI_BASE_URL must be a URL');
  });

  it('name a Google key file that is missing', async () => {
    const environment = new Environment({
      GOOGLE_APPLICATION_CREDENTIALS: `${folder}/absent.json`,
    });
    await expect(new GoogleCredentials(environment).client()).rejects.toThrow('absent.json');
  });
});

describe('prices', () => {
  it.each([
    ['claude-haiku-4-5-20251001', 1],
    ['claude-opus-4-5@20251101', 5],
    ['Gemini-2.5-Flash-001', 0.3],
    ['gemini-2.5-flash-lite', 0.1],
    ['claude-opus-5-9', undefined],
    ['gemini-2.5-flash-image', undefined],
  ])('price the input of %s at %s', async (model, input) => {
    expect((await rootOf({ model })).price?.input).toBe(input);
  });

  it('step up for a long prompt', async () => {
    const { price } = await rootOf({ model: 'gemini-3.1-pro-preview' });
    expect(costOf({ inputTokens: 200_000, outputTokens: 0 }, price)).toBe(0.4);
    expect(costOf({ inputTokens: 250_000, outputTokens: 0 }, price)).toBe(1);
  });

  it('and tiers come from the deployment first', async () => {
    const long_context = { above_tokens: 9000, input_per_mtok: 8, output_per_mtok: 16 };
    const models = {
      Llama3: {
        input_per_mtok: 4,
        output_per_mtok: 8,
        long_context,
        updated_at: '2027-01-01T00:00:00Z',
      },
      'claude-sonnet-5': { max_output_tokens: 4096 },
    };
    write(
      '.agents/pricing.json',
      `\uFEFF${JSON.stringify({ version: 1, models, tiers: { openai: { mid: 'llama3' } } })}`,
    );

    expect(await rootOf({ cwd: folder, provider: 'openai' })).toMatchObject({
      id: 'llama3',
      price: {
        input: 4,
        output: 8,
        cacheRead: 4,
        cacheWrite: 5,
        above: { tokens: 9000, price: { input: 8 } },
      },
    });
    expect(await rootOf({ cwd: folder, provider: 'anthropic' })).toMatchObject({
      maxOutputTokens: 4096,
      price: { input: 2 },
    });
  });

  it.each([
    ['{"models": {\n"a": {"input_per_mtok": 1}}}', /:2: .*needs both/],
    ['{"models": {"a": {\n"input_per_mtok": -1}}}', /:2: .*input_per_mtok/],
    ['{"models": {"a": {\n"input_per_mtoken": 1}}}', /:2: .*Did you mean "input_per_mtok"/],
    ['{"tiers": {\n"antropic": {"mid": "a"}}}', /:2: .*Did you mean "anthropic"/],
    ['{"models": ', /not valid JSON/],
  ])('are refused with the line for %j', async (text, message) => {
    await expect(rootOf({ modelsFile: write('bad.json', text) })).rejects.toThrow(message);
  });

  it('are refused when the file that was named is missing', async () => {
    await expect(rootOf({ modelsFile: 'absent.json' })).rejects.toThrow(
      'absent.json: does not exist',
    );
  });
});
