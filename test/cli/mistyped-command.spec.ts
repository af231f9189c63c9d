import { mast } from '../support/daemon';

it.each([
  ['approve incident-a1 --note=ok', 'sessions approve'],
  ['abort incident-a1', 'sessions abort'],
  ['session list', 'sessions'],
  ['frezee', 'freeze'],
  ['serve --listen=:7777', '--workload=<folder>'],
])('refuses `mast %s`, which as a prompt would seem to have worked', async (typed, meant) => {
  expect(await mast(typed.split(' '))).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(`Did you mean "mast ${meant}"?`),
  });
});

it.each([[['show me the pods']], [['--model=echo', 'show', 'me', 'the', 'pods']]])(
  'still takes %j as a prompt',
  async (args) => {
    const stdout = '[echo] acknowledged: show me the pods\n';
    expect(await mast(args)).toMatchObject({ code: 0, stdout });
  },
);
