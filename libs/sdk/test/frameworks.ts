import 'reflect-metadata';
import { Body, Controller, Get, Module, Options, Post, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Weir } from '@weir/sdk';
import * as forExpress from '@weir/sdk/express';
import * as forFastify from '@weir/sdk/fastify';
import { withQuota } from '@weir/sdk/fetch';
import * as forHono from '@weir/sdk/hono';
import { Quota, QuotaDecision, QuotaGuard, WeirModule } from '@weir/sdk/nestjs';
import express from 'express';
import Fastify from 'fastify';
import { Hono } from 'hono';
import { once } from 'node:events';

function application(send, hasLostAClient, stop = () => {}) {
  const post = (headers, body) =>
    send('/', {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  return {
    send,
    get: (headers, path = '/') => send(path, { headers }),
    post,
    hasLostAClient,
    stop,
  };
}

export function overHttp(server) {
  let lost = false;
  server.on('request', (_, response) =>
    response.on('close', () => (lost ||= !response.headersSent)),
  );
  const url = `http://127.0.0.1:${server.address().port}`;
  return application(
    (path, init) => fetch(url + path, init),
    () => lost,
    () => server.close().closeAllConnections(),
  );
}

export function direct(handler) {
  let last;
  return application(
    async (path, init) => handler((last = new Request(`http://localhost${path}`, init))),
    () => last.signal.aborted,
  );
}

export async function startNest(controller, weirModule) {
  @Module({ imports: [weirModule], controllers: [controller] })
  class AppModule {}
  const app = await NestFactory.create(AppModule, new FastifyAdapter(), {
    logger: false,
    abortOnError: false,
  });
  await app.listen(0, '127.0.0.1');
  return overHttp(app.getHttpServer());
}

/**
 * For each framework, an application that answers a GET with what `handle` makes of the decision,
 * and a POST with its body.
 */
export const FRAMEWORKS = {
  async express(client, options, handle) {
    const server = express()
      .use(express.json())
      .use(forExpress.quota(new Weir(client), options))
      .get('/', async (request, response) => response.json(await handle(request.weir)))
      .options('/', (_, response) => response.json(handle({})))
      .post('/', (request, response) => response.json(request.body))
      .listen(0, '127.0.0.1');
    await once(server, 'listening');
    return overHttp(server);
  },

  async fastify(client, options, handle) {
    const app = Fastify()
      .addHook(
        typeof options.cost === 'function' ? 'preHandler' : 'onRequest',
        forFastify.quota(new Weir(client), options),
      )
      .get('/', (request) => handle(request.weir))
      .options('/', () => handle({}))
      .post('/', (request) => request.body);
    await app.listen({ host: '127.0.0.1', port: 0 });
    return overHttp(app.server);
  },

  nestjs(client, options, handle) {
    @Controller()
    @UseGuards(QuotaGuard)
    @Quota(options)
    class AppController {
      @Get()
      get(@QuotaDecision() decision) {
        return handle(decision);
      }
      @Post() post(@Body() body) {
        return body;
      }
      @Options() options() {
        return handle({});
      }
    }
    return startNest(AppController, WeirModule.forRoot(client));
  },

  hono(client, options, handle) {
    const app = new Hono()
      .use(forHono.quota(new Weir(client), options))
      .get('/', async (context) => context.json(await handle(context.var.weir)))
      .options('/', (context) => context.json(handle({})))
      .post('/', async (context) => context.json(await context.req.json()))
      .onError((error, context) => context.text('Failed', error.status ?? 500));
    return direct(app.fetch);
  },

  fetch(client, options, handle) {
    // A fetched response, whose headers cannot be changed.
    const answer = async (request, decision) =>
      fetch(
        `data:application/json,${(await request.text()) || JSON.stringify(await handle(decision))}`,
      );
    const handler = withQuota(new Weir(client), answer, options);
    return direct((request) =>
      handler(request).catch((error) => new Response(null, { status: error.status ?? 500 })),
    );
  },
};
