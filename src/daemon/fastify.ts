import type { IncomingMessage, RequestListener } from 'node:http';
import { parse as parseForm } from 'node:querystring';
import { HttpException } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Limits, Listener } from '../../libs/sdk';
import { describeFailure, Exchange, listenerOfRoute, parseJson, readStream } from '../modules/http';
import { answerUnknownRoute } from './unknown-routes';

/** A session id of 512 characters, each of them percent-encoded UTF-8. */
const LONGEST_PATH_PARAMETER = 512 * 9;

/** One Fastify instance behind every listener. Each route answers on its own listener alone. */
export class ListenerRouter {
  readonly adapter = new FastifyAdapter({
    routerOptions: { maxParamLength: LONGEST_PATH_PARAMETER },
  });
  private readonly fastify = this.adapter.getInstance<FastifyInstance>();
  private readonly arrivedOn = new WeakMap<IncomingMessage, Listener>();

  constructor(private readonly limits: Limits) {
    this.fastify.addConstraintStrategy({
      name: 'listener',
      mustMatchWhenDerived: true,
      storage: () => {
        const handlers = new Map<unknown, never>();
        return {
          get: (listener) => handlers.get(listener) ?? null,
          set: (listener, handler) => void handlers.set(listener, handler as never),
        };
      },
      deriveConstraint: (request) => this.arrivedOn.get(request) ?? 'main',
    });
    this.fastify.addHook('onRoute', (route) => {
      const listener = listenerOfRoute(route.config) ?? 'main';
      route.constraints = { ...route.constraints, listener };
    });
    // This late, so that a plugin's middleware may still answer for a path that has no route.
    this.fastify.addHook('preHandler', (request, reply, next) => {
      if (!request.is404) return next();
      const http = Exchange.begin(request, reply, limits);
      const listener = this.arrivedOn.get(request.raw) ?? 'main';
      void reply.send(answerUnknownRoute(http, listener, this.fastify));
    });
    this.fastify.removeAllContentTypeParsers();
    this.fastify.addContentTypeParser('*', (request: FastifyRequest) => this.readBody(request));
  }

  async ready(): Promise<void> {
    await this.fastify.ready();
  }

  handlerFor(listener: Listener): RequestListener {
    return (request, response) => {
      this.arrivedOn.set(request, listener);
      this.fastify.routing(request, response);
    };
  }

  /** Our routes read their own bodies, once they know the caller. A team's get `@Body()` as usual. */
  private async readBody(request: FastifyRequest): Promise<unknown> {
    if (request.is404 || listenerOfRoute(request.routeOptions.config)) return undefined;
    try {
      const rawBody = await readStream(request.raw, this.limits.requestBodyBytes);
      Object.assign(request, { rawBody });
      const type = request.headers['content-type'] ?? '';
      if (/^[^;]*[/+]json\b/i.test(type)) return parseJson(rawBody, this.limits.jsonDepth);
      const text = rawBody.toString();
      return /^application\/x-www-form-urlencoded/i.test(type) ? parseForm(text) : text;
    } catch (error) {
      const failure = describeFailure(error);
      throw failure ? new HttpException(failure.message, failure.status) : error;
    }
  }
}
