import { startDaemon } from '../support/daemon';

let daemon;
beforeAll(async () => (daemon = await startDaemon({ listeners: ['attach'] })));

it.each([
  ['main', '/nowhere', 'no such route'],
  ['main', '/inject?uid=a1', 'no such route: this path takes POST'],
  ['main', '/ui', 'no such route: this path is on the attach listener (--attach-listen)'],
  ['attach', '/metrics', 'no such route: this path is on the main listener (--listen)'],
])('on the %s listener, says what is wrong with GET %s', async (listener, path, message) => {
  expect(await daemon.get(path, { listener })).toMatchObject({ status: 404, text: `${message}\n` });
});

it('gives a client that accepts JSON a code, as for any other error', async () => {
  const { status, json } = await daemon.post('/x', {}, { headers: { accept: 'application/json' } });

  expect([status, json]).toEqual([
    404,
    { error: { code: 'no_such_route', message: 'no such route' } },
  ]);
});

it("leads from the attach listener's root to the console", async () => {
  const root = daemon.urlOf('attach');
  const { status, url } = await fetch(root);

  expect([status, url]).toEqual([200, `${root}/ui/`]);
});
