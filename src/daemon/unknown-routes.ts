import type { FastifyInstance } from 'fastify';
import { LISTENERS, type Listener } from '../../libs/sdk';
import type { Exchange } from '../modules/http';

const METHODS = ['GET', 'POST'] as const;

/** Answers a request that matched no route, and says so if only its method or its port is wrong. */
export function answerUnknownRoute(
  http: Exchange,
  listener: Listener,
  fastify: FastifyInstance,
): string {
  const path = http.platformRequest.url.split('?', 1)[0]!;
  http.setHeader('X-Content-Type-Options', 'nosniff');
  // The address that a person types, having been told only the console's port.
  if (listener === 'attach' && path === '/' && !http.isWrite) {
    http.setHeader('Location', 'ui/');
    return http.text(302, 'the console is at ui/');
  }
  const message = `no such route${hintFor(fastify, path, listener)}`;
  if (http.acceptsJson) return http.json(404, { error: { code: 'no_such_route', message } });
  return http.text(404, message);
}

function hintFor(fastify: FastifyInstance, url: string, arrivedOn: Listener): string {
  const methodOn = (listener: Listener): string | undefined =>
    METHODS.find((method) => fastify.findRoute({ method, url, constraints: { listener } }));

  const method = methodOn(arrivedOn);
  if (method) return `: this path takes ${method}`;
  const other = LISTENERS.find(methodOn);
  if (!other) return '';
  return `: this path is on the ${other} listener (--${other === 'main' ? '' : `${other}-`}listen)`;
}
