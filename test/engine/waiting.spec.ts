import { callsTool, FakeClock, fakeTool, finishes } from '../../libs/testing';
import { DispatchShape } from '../../src';
import { TurnRunner } from '../../src/modules/sessions';
import { testHost, until } from '../support/host';

describe('messages behind a parked turn', () => {
  async function parked(limits) {
    const scale = fakeTool('scale');
    const host = await testHost({ tools: [scale], script: [callsTool(scale)], limits });
    const { usage } = await host.runUntilPaused('go', { session: 's' });
    return { usage, send: (text) => host.mast.run(text, { session: 's' }) };
  }
  const FULL = { kind: 'overloaded', code: 'backlog_full' };

  it('are refused past their count', async () => {
    const { send, usage } = await parked({ sessionBacklog: 2 });
    await send('one');
    expect(await send('two')).toMatchObject({ outcome: 'queued', pendingTurns: 3, usage });
    await expect(send('three')).rejects.toMatchObject(FULL);
  });

  it('are refused past their total size, which leaves room for a smaller one', async () => {
    const { send } = await parked({ sessionBacklogBytes: 2000 });
    await send('x'.repeat(1200));
    await expect(send('x'.repeat(1200))).rejects.toMatchObject(FULL);
    expect((await send('short')).pendingTurns).toBe(3);
  });
});

it('refuses a message that would take its session past the limit, and still takes a verdict', async () => {
  const scale = fakeTool('scale');
  const script = [callsTool(scale), finishes('Scaled.')];
  const host = await testHost({ tools: [scale], script, limits: { sessionBytes: 10_000 } });
  await host.runUntilPaused('x'.repeat(6000), { session: 's' });

  await expect(host.mast.run('y'.repeat(6000), { session: 's' })).rejects.toMatchObject({
    kind: 'conflict',
    code: 'session_full',
  });
  expect(await host.mast.approve('s')).toMatchObject({ outcome: 'completed', pendingTurns: 0 });
});

it('refuses an idempotency key that comes again for another session', async () => {
  const host = await testHost({ script: () => finishes('ok') });
  const send = (session) => host.mast.run('go', { session, idempotencyKey: 'k' });
  await send('a');
  await expect(send('b')).rejects.toMatchObject({ code: 'idempotency_key_reused' });
  expect((await send('a')).session).toBe('a');
});

it('finds the first request by its key, when the surface makes up a new session id each time', async () => {
  const host = await testHost({ script: () => finishes('ok') });
  const request = { input: 'go', caller: { identity: 'dana' }, user: 'dana', idempotencyKey: 'k' };
  const send = (session) => host.get(TurnRunner).submit({ ...request, session, ifTaken: 'rename' });
  await send('a');
  expect(await send('b')).toMatchObject({ repeated: true, session: { name: 'a' } });
});

it('does not charge a parked specialist for the time that its sibling runs', async () => {
  @DispatchShape({ name: 'both' })
  class Both {
    run(turn) {
      const ask = (name) => turn.ask({ step: name, specialist: name, input: 'go' });
      return Promise.all([ask('writer'), ask('slow')]);
    }
  }
  const [clock, scale] = [new FakeClock(), fakeTool('scale')];
  const slow = async () => {
    await until(async () => (await host.mast.questions()).length);
    clock.jump(120_000);
    return finishes('at last');
  };
  const writer = {
    name: 'writer',
    description: 'Writes.',
    capability: 'change_executor',
    tools: { builtin: ['scale'] },
    budget: { max_wallclock_seconds: 60 },
  };
  const host = await testHost({
    clock,
    tools: [scale],
    providers: [Both],
    bundle: {
      dispatch: 'both',
      specialists: [writer, { name: 'slow', description: 'Reads.', tools: [] }],
    },
    script: {
      slow,
      writer: [callsTool(scale), async () => (await clock.advance(1000), finishes('ok'))],
    },
  });
  const { approvalId } = await host.runUntilPaused('go');
  await host.approveAndFinish(approvalId);
  expect(scale.calls).toHaveLength(1);
});
