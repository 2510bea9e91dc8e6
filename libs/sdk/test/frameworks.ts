import 'reflect-metadata';
import { Controller, Get, Module, UseGuards } from '@nestjs/common';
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

const overHttp = (url, stop) => ({
  get: (headers, path = '/') => fetch(url + path, { headers }),
  stop,
});
const direct = (handler) => ({
  get: (headers) => handler(new Request('http://localhost/', { headers })),
  stop() {},
});

export async function startNest(controller, weirModule) {
  @Module({ imports: [weirModule], controllers: [controller] })
  class AppModule {}
  const app = await NestFactory.create(AppModule, new FastifyAdapter(), {
    logger: false,
    abortOnError: false,
  });
  await app.listen(0, '127.0.0.1');
  return overHttp(await app.getUrl(), () => app.close());
}

/** For each framework, an application whose one route answers with what `handle` makes of the decision. */
export const FRAMEWORKS = {
  async express(client, options, handle) {
    const server = express()
      .use(forExpress.quota(new Weir(client), options))
      .get('/', (request, response) => response.json(handle(request.weir)))
      .listen(0, '127.0.0.1');
    await once(server, 'listening');
    return overHttp(`http://127.0.0.1:${server.address().port}`, () => server.close());
  },

  async fastify(client, options, handle) {
    const app = Fastify()
      .addHook('onRequest', forFastify.quota(new Weir(client), options))
      .get('/', (request) => handle(request.weir));
    return overHttp(await app.listen({ host: '127.0.0.1', port: 0 }), () => app.close());
  },

  nestjs(client, options, handle) {
    @Controller()
    @UseGuards(QuotaGuard)
    class AppController {
      @Get()
      @Quota(options)
      get(@QuotaDecision() decision) {
        return handle(decision);
      }
    }
    return startNest(AppController, WeirModule.forRoot(client));
  },

  hono(client, options, handle) {
    const app = new Hono()
      .use(forHono.quota(new Weir(client), options))
      .get('/', (context) => context.json(handle(context.var.weir)))
      .onError((error, context) => context.text('Failed', error.status ?? 500));
    return direct(app.fetch);
  },

  fetch(client, options, handle) {
    // A fetched response, whose headers cannot be changed.
    const answer = (_, decision) =>
      fetch(`data:application/json,${JSON.stringify(handle(decision))}`);
    const handler = withQuota(new Weir(client), answer, options);
    return direct((request) =>
      handler(request).catch((error) => new Response(null, { status: error.status ?? 500 })),
    );
  },
};
