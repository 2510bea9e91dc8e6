import 'reflect-metadata';
import cookie from '@fastify/cookie';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { MAX_BODY_BYTES, MAX_RESERVATION_ID_LENGTH } from '@weir/contracts';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { AppModule } from './app.module';
import { withoutGateSubpath } from './decisions/gate/gate.routes';
import { parseJsonBodies } from './platform/http/json-body';
import { ProblemFilter } from './platform/http/problem.filter';
import { requestTimeouts } from './platform/http/request-timeouts';
import { PlatformModule } from './platform/platform.module';
import type { Settings } from './platform/settings';
import { Clock } from './platform/time/clock';
import { install } from './upgrade/install';

/** Weir, migrated and initialised but not yet listening. */
export async function createApp(
  settings: Settings,
  clock: Clock = new Clock(),
): Promise<NestFastifyApplication> {
  const processTag = randomBytes(4).toString('hex');
  let requestCount = 0;
  const adapter = new FastifyAdapter({
    ...requestTimeouts(settings),
    bodyLimit: MAX_BODY_BYTES,
    routerOptions: { maxParamLength: MAX_RESERVATION_ID_LENGTH },
    // Counted from the right of X-Forwarded-For, as what stands further left is the client's word.
    trustProxy: (_address: string, hop: number) => hop < settings.env.WEIR_TRUST_PROXY,
    skipMiddie: true,
    rewriteUrl: ({ url }: IncomingMessage) => withoutGateSubpath(url!),
    // While draining, a request on an open connection is served and the connection then closed.
    return503OnClosing: false,
    genReqId: () => `req_${processTag}${(++requestCount).toString(36)}`,
    frameworkErrors: (error: FastifyError, request: FastifyRequest, reply: FastifyReply) =>
      app.get(ProblemFilter).send(error, request, reply),
  });
  const app: NestFastifyApplication = await NestFactory.create(
    { module: AppModule, imports: [PlatformModule.with(settings, clock, install)] },
    adapter,
    { logger: false, abortOnError: false, bodyParser: false },
  );
  parseJsonBodies(adapter.getInstance(), settings);
  await app.register(cookie, { hook: false });
  return app.init();
}
