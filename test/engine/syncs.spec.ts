import fs from 'node:fs';
import { callsTool, fakeTool, finishes } from '../../libs/testing';
import { testHost, until } from '../support/host';
import { freshSqliteStore } from '../support/store';

afterEach(() => jest.restoreAllMocks());

/** Holds each sync of the log until the test lets it through. */
async function hostWithSlowDisk(script) {
  const write = fakeTool('write');
  const host = await testHost({ store: freshSqliteStore(), tools: [write], script });
  const held = [];
  const { fdatasync } = fs;
  const slow = () =>
    jest
      .spyOn(fs, 'fdatasync')
      .mockImplementation((file, done) =>
        held.push((error) => (error ? done(error) : fdatasync(file, done))),
      );
  const nextSync = () => until(() => held.shift(), 'a sync');
  return { host, write, slow, nextSync };
}

function watched(promise) {
  const request = { answered: false, result: promise.finally(() => (request.answered = true)) };
  return request;
}

const ended = (host) => until(async () => (await host.mast.get('s')).state === 'idle');

it.each(['start', 'run'])('answers %s only once the request is synced', async (method) => {
  const { host, slow, nextSync } = await hostWithSlowDisk([finishes('ok')]);
  slow();
  const request = watched(host.mast[method]('go', { session: 's' }));
  const release = await nextSync();
  await ended(host);
  expect(request.answered).toBe(false);
  release();
  expect((await request.result).session).toBe('s');
});

it('answers a rejection only once it is synced', async () => {
  const { host, slow, nextSync } = await hostWithSlowDisk([callsTool('write'), finishes('ok')]);
  await host.runUntilPaused('go', { session: 's' });
  slow();
  const request = watched(host.mast.reject('s'));
  const release = await nextSync();
  await ended(host);
  expect(request.answered).toBe(false);
  release();
  expect((await request.result).outcome).toBe('completed');
});

it('sends a write only once its intent is synced, and once even if a sync fails first', async () => {
  const { host, write, slow, nextSync } = await hostWithSlowDisk([
    callsTool('write'),
    finishes('ok'),
  ]);
  await host.runUntilPaused('go', { session: 's' });
  slow();
  const approval = host.mast.approve('s');
  const [ofVerdict, ofIntent] = [await nextSync(), await nextSync()];
  ofVerdict();
  ofIntent(new Error('EIO: i/o error'));
  const release = await nextSync();
  expect(write.calls).toEqual([]);
  release();
  expect((await approval).outcome).toBe('completed');
  expect(write.calls).toEqual([{}]);
});

it('shares a sync among the requests of one commit, and never with a later one', async () => {
  const { host, slow, nextSync } = await hostWithSlowDisk(() => finishes('ok'));
  const syncs = slow();
  const start = (session) => watched(host.mast.start('go', { session }));
  const together = [start('a'), start('b')];
  const first = await nextSync();
  const later = start('c');
  const second = await nextSync();
  const last = start('s');
  await until(() => host.model.requests.length === 4);
  expect(syncs).toHaveBeenCalledTimes(2);

  first();
  await Promise.all(together.map(({ result }) => result));
  const third = await nextSync();
  expect(later.answered).toBe(false);
  second();
  await later.result;
  expect(last.answered).toBe(false);
  third();
  await last.result;
});
