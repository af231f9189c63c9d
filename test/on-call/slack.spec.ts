import { callsTool, FakeClock, fakeTool, finishes } from '../../libs/testing';
import { Journal } from '../../src/modules/journal';
import { testHost, until } from '../support/host';
import { buttonsOf, clickOn, SLACK_SECRETS, startSlack } from './slack-mock';

const users = {
  U0DANA: { identity: 'dana@example.com', groups: ['sre'] },
  U0LEE: { identity: 'lee@example.com' },
};

let slack;
beforeEach(async () => (slack = await startSlack()));
afterEach(() => slack.close());

async function parked({
  args = { n: 3 },
  report = 'Done.',
  channel = {},
  session: name,
  ...options
} = {}) {
  const scale = fakeTool('scale');
  const host = await testHost({
    tools: [scale],
    script: [callsTool(scale, args), finishes(report)],
    env: { ...slack.env, MAST_SLACK_APP_TOKEN: SLACK_SECRETS.app },
    bundle: {
      hitl: { approvers: ['group:sre'] },
      notifications: {
        console_url: 'https://mast.example.com/ui/',
        channels: { sre: { type: 'slack', channel: '#sre', users, ...channel } },
      },
    },
    ...options,
  });
  const { session } = await host.runUntilPaused('checkout is slow', { session: name });
  return { host, scale, session };
}

const posted = (count = 1) => until(() => slack.of('chat.postMessage')[count - 1]);
const rowOf = (host, query) => host.get(Journal).read((sql) => sql.one(query));
const actionsOf = (message) => buttonsOf(message).map(({ action_id }) => action_id);

async function click(payload) {
  await until(() => slack.sockets.size > 0);
  const envelope = slack.sendOverSocket(payload);
  await until(() => slack.acks.includes(envelope));
}

it('takes an approval by Socket Mode, shows the outcome, and reports in the thread', async () => {
  const { scale } = await parked({ channel: { mention: ['S0ONCALL'] } });
  const question = await posted();
  expect(actionsOf(question)).toEqual(['approve', 'reject', 'open']);
  expect(JSON.stringify(question.blocks)).toContain('<!subteam^S0ONCALL>');

  await click(clickOn(question, 'approve', 'U0DANA'));
  const report = await posted(2);

  expect(scale.calls).toEqual([{ n: 3 }]);
  expect(report).toMatchObject({ channel: 'C0SRE', thread_ts: question.ts });
  const [update] = slack.of('chat.update');
  expect([update.ts, actionsOf(update)]).toEqual([question.ts, ['open']]);
  expect(JSON.stringify(update.blocks)).toContain('Approved by dana@example.com');
});

it('keeps the thread across a restart, and shows an answer given elsewhere', async () => {
  const { host, session } = await parked({ channel: { events: ['approval_needed', 'finished'] } });
  const question = await posted();
  await until(async () => !(await rowOf(host, 'SELECT id FROM mast_deliveries')));
  await host.restart();
  await host.mast.reject(session, {
    by: { identity: 'kim', groups: ['sre'] },
    note: 'wrong service',
  });

  expect((await posted(2)).thread_ts).toBe(question.ts);
  expect(JSON.stringify(slack.of('chat.update'))).toContain('Rejected by kim: wrong service');
});

it.each([
  ['is not mapped', 'U0NOBODY', /not among the users/],
  ['is not an approver', 'U0LEE', /lee@example.com is not an approver/],
])('tells a member who %s, and leaves the question open', async (_name, user, why) => {
  const { host } = await parked();
  await click(clickOn(await posted(), 'approve', user));

  const told = await until(() => slack.of('chat.postEphemeral')[0]);
  expect(told).toMatchObject({ user, text: expect.stringMatching(why) });
  expect(await host.mast.questions()).toHaveLength(1);
});

it('shows markup from alerts, tools and models as plain text', async () => {
  const markup = '<script>x</script> <!channel> [a](https://example.com) <https://example.com|b>';
  await parked({ args: { log: `${markup}\u202e` }, report: markup, session: '<!here>' });
  await click(clickOn(await posted(), 'approve', 'U0DANA'));
  await posted(2);

  const messages = [...slack.of('chat.postMessage'), ...slack.of('chat.update')];
  const holders = new Set();
  for (const { blocks, text } of messages) {
    expect(text).toMatch(/^[\w ]+: &lt;!here&gt;$/);
    expect(JSON.stringify(blocks)).toContain(markup);
    JSON.stringify(blocks, (_key, node) => {
      if (typeof node?.text === 'string') holders.add(node.type);
      return node;
    });
  }
  expect([...holders].sort()).toEqual(['plain_text', 'text']);
  expect(JSON.stringify(messages)).not.toContain('\u202e');
});

it('gives a call that is too long to show a link and no Approve button', async () => {
  await parked({ args: { manifest: 'x'.repeat(3000) } });
  const question = await posted();

  expect(actionsOf(question)).toEqual(['reject', 'open']);
  expect(buttonsOf(question)[1].url).toMatch(/^https:\/\/mast.example.com\/ui\/#\/sessions\/run-/);
});

it('offers no buttons where nobody is mapped', async () => {
  await parked({ channel: { users: {} } });

  expect(actionsOf(await posted())).toEqual(['open']);
  expect(slack.requests).not.toContain('apps.connections.open');
});

it('reconnects after Slack drops the socket and cannot be reached', async () => {
  const { scale } = await parked();
  const question = await posted();
  await until(() => slack.sockets.size === 1);
  slack.failures.push('drop');
  for (const socket of slack.sockets) socket.terminate();
  await until(() => slack.of('apps.connections.open').length === 2);

  await click(clickOn(question, 'approve', 'U0DANA'));
  await posted(2);
  expect(scale.calls).toHaveLength(1);
});

it.each([
  ['is rate limited', 'limit', 30_000],
  ['is not yet in the channel', 'not_in_channel', 1000],
])('posts later when it %s', async (_name, failure, wait) => {
  const clock = new FakeClock();
  slack.failures.push(failure);
  const { host } = await parked({ clock, channel: { users: {} } });
  const waiting = 'SELECT ready_at FROM mast_channels WHERE failures = 1';
  const { ready_at } = await until(() => rowOf(host, waiting));
  expect(ready_at).toBe(clock.now() + wait);

  clock.jump(wait);
  await clock.advance(1000);
  expect((await posted()).text).toMatch(/^Approval needed/);
});

it.each([
  ['no bot token', { env: {} }, /bot token in MAST_SLACK_BOT_TOKEN/],
  ['no way for clicks to arrive', { env: { MAST_SLACK_BOT_TOKEN: 'xoxb-1' } }, /could not arrive/],
  [
    'a name for a member id',
    { channel: { users: { dana: { identity: 'd' } } } },
    /not a member id/,
  ],
])('refuses to start with %s', (_name, options, message) =>
  expect(parked(options)).rejects.toThrow(message),
);
