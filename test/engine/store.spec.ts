import { FencedError, Journal } from '../../src/modules/journal/journal.store';
import { SessionStore } from '../../src/modules/sessions/session.store';
import { Refusal } from '../../src';
import { testHost } from '../support/host';
import { freshStore } from '../support/store';

const open = [];
afterEach(() => Promise.all(open.splice(0).map((journal) => journal.close())));

async function openStore(projection = {}) {
  const journal = new Journal();
  const sessions = new SessionStore(journal);
  journal.register([], projection);
  open.push(journal);
  await journal.open({ store: await freshStore() }, 'owner');
  const create = (name) =>
    journal.transact(({ sql }) =>
      sessions.findOrCreate(sql, { name, workload: 'w', user: 'u', at: 1_800_000_000_000 }),
    );
  const claim = async (session) =>
    (await journal.transact(({ sql }) => sessions.claim(sql, session))).epoch;
  return { journal, sessions, create, claim };
}

const note = (value) => ({ type: 'plugin.noted', data: { plugin: 'test', note: value } });
const received = { type: 'turn.received', data: { input: 'hello', by: 'test' } };
const notesOf = async (journal, session) =>
  (await journal.events(session)).flatMap(({ data }) => ('note' in data ? [data.note] : []));

describe('the store', () => {
  it('takes no address of another database for the name of a file', async () => {
    await expect(
      new Journal().open({ store: 'mysql://u:secret@db/mast' }, 'owner'),
    ).rejects.toThrow(/no session store for mysql:\/\/ addresses/);
  });

  it('has every column that an entity declares', async () => {
    const journal = (await testHost()).get(Journal);
    expect(journal.entities.length).toBeGreaterThan(10);
    for (const entity of journal.entities) {
      const rows = await journal.read(async (sql) => (await sql.repositories()).find(entity));
      expect(rows).toEqual([]);
    }
  });

  it('numbers appends that arrive together with no gap or repeat', async () => {
    const { journal, create } = await openStore();
    const session = await create('s');
    await Promise.all(Array.from({ length: 200 }, (_, n) => journal.append(session, note(n))));

    const events = await journal.events(session);
    expect(events.map(({ seq }) => seq)).toEqual(Array.from({ length: 200 }, (_, n) => n + 1));
    expect(new Set(await notesOf(journal, session)).size).toBe(200);
  });

  it('gives back any text, and times as numbers', async () => {
    const { journal, sessions, create } = await openStore();
    const session = await create('ünï 🙂');
    const texts = ['a\nb', '\u0000', '\ud800', "'; --", '\\', '?', '', 'x'.repeat(1_000_000)];
    const events = [...texts, ...Array.from({ length: 40 }, String)].map((it) =>
      journal.stamp(note(it)),
    );
    await journal.transact((tx) => tx.append(session, events));

    expect(await journal.events(session)).toEqual(events);
    const row = await journal.read((sql) => sessions.get(sql, 'ünï 🙂'));
    expect(row.created_at).toBe(1_800_000_000_000);
  });

  it('fails a refused append alone, and keeps none of it', async () => {
    const { journal, create } = await openStore({
      'plugin.noted': async ({ data }) => {
        if (data.note === 'bad') throw new Refusal('conflict', 'no', 'refused');
      },
    });
    const session = await create('s');
    const heard = [];
    journal.feed.watch(session, (events = []) =>
      heard.push(...events.map(({ data }) => data.note)),
    );

    const results = await Promise.allSettled(
      ['a', 'bad', 'b'].map((it) => journal.append(session, note(it))),
    );

    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect((await notesOf(journal, session)).sort()).toEqual(['a', 'b']);
    expect(heard.sort()).toEqual(['a', 'b']);
    expect((await journal.events(session)).map(({ seq }) => seq)).toEqual([1, 2]);
  });

  it('makes one session of two that are created at once', async () => {
    const { create } = await openStore();
    const [a, b] = await Promise.all([create('same'), create('same')]);
    expect(a).toEqual(b);
  });

  it('fences off a run once another has claimed its session', async () => {
    const { journal, create, claim } = await openStore();
    const session = await create('s');
    await journal.append(session, received);
    const [first, second] = [await claim(session), await claim(session)];
    const append = (epoch, value) =>
      journal.appendFenced(session, [journal.stamp(note(value))], { epoch, append: 1 });

    await expect(append(first, 'stale')).rejects.toThrow(FencedError);
    await append(second, 'live');
    expect(await notesOf(journal, session)).toEqual(['live']);
  });

  it('stores an append once, however often it is sent', async () => {
    const { journal, create, claim } = await openStore();
    const session = await create('s');
    await journal.append(session, received);
    const fence = { epoch: await claim(session), append: 1 };
    await Promise.all(
      [1, 2, 3].map(() => journal.appendFenced(session, [journal.stamp(note('x'))], fence)),
    );
    expect(await notesOf(journal, session)).toEqual(['x']);
  });

  it('gives a slow follower every event once, in order', async () => {
    const { journal, create } = await openStore();
    const session = await create('s');
    await journal.append(session, note(0));
    const seen = [];
    for await (const batch of journal.feed.follow(session, 0)) {
      if (seen.length === 0) {
        await Promise.all(Array.from({ length: 699 }, (_, n) => journal.append(session, note(n))));
      }
      if (seen.push(...batch.map(({ seq }) => seq)) >= 700) break;
    }
    expect(seen).toEqual(Array.from({ length: 700 }, (_, n) => n + 1));
  });
});

it('lists by workload and by user alike, whether few sessions match or many', async () => {
  const host = await testHost();
  const sessions = host.get(SessionStore);
  await host.get(Journal).transact(async ({ sql }) => {
    for (let at = 1; at <= 2100; at++) {
      const [workload, user] = at <= 3 ? ['rare', 'dana'] : ['common', 'alerts'];
      await sessions.findOrCreate(sql, { name: `s${at}`, workload, user, at });
    }
  });
  const listed = async (filter) =>
    (await host.mast.list({ ...filter, limit: 2 })).sessions.map(({ session }) => session);

  expect(await listed({ workload: 'rare' })).toEqual(['s3', 's2']);
  expect(await listed({ user: 'dana', state: 'idle' })).toEqual(['s3', 's2']);
  expect(await listed({ workload: 'common', user: 'alerts' })).toEqual(['s2100', 's2099']);
  expect(await listed({ workload: 'common', user: 'dana' })).toEqual([]);
});
