import { once } from 'node:events';
import { createServer } from 'node:http';
import { EventStream } from '../../src/modules/http';
import { startHostApp } from '../daemon/host-app';
import { until } from '../support/host';
import { collect, framesOf, post, runBody } from './clients';

async function serving(produce) {
  const server = createServer((_, response) => produce(response.writeHead(200)));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const response = await fetch(`http://127.0.0.1:${server.address().port}`);
  server.close();
  return response;
}

it('opens a stream that has nothing to say yet, and writes frames sent together at once', async () => {
  let stream, writes;
  const response = await serving((served) => {
    stream = new EventStream(served);
    writes = jest.spyOn(served, 'write');
  });
  writes.mockClear();

  for (const data of [1, 2, 3]) await stream.send({ data });
  await until(() => writes.mock.calls.length);
  await stream.send({ data: 4 });
  stream.end();

  expect(writes.mock.calls[0]).toEqual(['data: 1\n\ndata: 2\n\ndata: 3\n\n']);
  expect((await collect(framesOf(response))).map(({ data }) => data)).toEqual([1, 2, 3, 4]);
});

it("leaves no warning in Fastify's log when a stream ends", async () => {
  const warn = jest.fn();
  const { app } = await startHostApp({
    mount: { agui: 'chat' },
    configure: (app) =>
      app
        .getHttpAdapter()
        .getInstance()
        .addHook(
          'onRequest',
          async (_, reply) => void (reply.log = { __proto__: reply.log, warn }),
        ),
  });

  const frames = await collect(
    framesOf(await post(`${await app.getUrl()}/chat/agui/ops`, runBody('hi'))),
  );

  expect(frames.at(-1).data.type).toBe('RUN_FINISHED');
  expect(warn).not.toHaveBeenCalled();
});
