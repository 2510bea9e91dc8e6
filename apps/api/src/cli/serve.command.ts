import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { ServerResponse } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { createApp } from '../app';
import { Readiness } from '../health/readiness.service';
import { Links } from '../operators/links.service';
import { Log, reasonOf } from '../platform/log';
import { Metrics } from '../platform/metrics';
import { readSettings, type Settings, StartupError } from '../platform/settings';
import type { Command } from './command';
import { demoSettings, startDemo } from './demo/demo';
import { tuneHeap } from './heap-tuning';

const DEFAULT_DRAIN_MS = 1000;

/** Answers the address that a person on this machine would use. */
async function listen(app: NestFastifyApplication, { env }: Settings): Promise<string> {
  try {
    await app.listen(env.PORT, env.HOST);
  } catch (error) {
    throw new StartupError(
      `Cannot listen on HOST ${env.HOST} and PORT ${env.PORT}: ${reasonOf(error)}`,
    );
  }
  return app.getUrl();
}

async function firstOperatorHint(app: NestFastifyApplication, url: string): Promise<string> {
  const setupLink = await app.get(Links).setupLink(url);
  return setupLink ? `\nCreate the first operator at ${setupLink}` : '';
}

/** Keeps serving for a while, but has every client close its connection and go elsewhere. */
async function drain(app: NestFastifyApplication, settings: Settings): Promise<void> {
  app.get(Log).info('Shutting down');
  app.get(Readiness).draining = true;
  app.getHttpServer().prependListener('request', (_request: unknown, response: ServerResponse) => {
    response.setHeader('connection', 'close');
  });
  await setTimeout(settings.env.WEIR_DRAIN_MS ?? (settings.embedded ? 0 : DEFAULT_DRAIN_MS));
  // A request that was already under way would leave its connection open for keep-alive.
  setInterval(() => app.getHttpServer().closeIdleConnections(), 100).unref();
}

export const serveCommand: Command = {
  summary: 'Run the API and the dashboard',
  usage: `Usage: weir serve [--demo]

  --demo                   Add sample tenants, plans, keys and calls, in a data folder of their own

Settings come from the environment:

  HOST, PORT               Where to listen (127.0.0.1, 8080)
  DATABASE_URL, REDIS_URL  Both for Postgres and Redis, neither for the embedded stores
  WEIR_DATA_DIR            The embedded stores' folder (.weir)
  WEIR_ADMIN_TOKEN         A platform admin's access token, 32 characters or more

The rest are in docs/settings.md.`,

  async run(args: string[], distDir: string): Promise<void> {
    const { demo } = parseArgs({ args, options: { demo: { type: 'boolean' } } }).values;
    const given = readSettings(process.env, distDir);
    const settings = demo ? demoSettings(given) : given;
    tuneHeap();
    const app = await createApp(settings);
    // A terminal and npm may each send the signal, so a second one must not cut the drain short.
    const stopRequested = new Promise((resolve) =>
      process.on('SIGTERM', resolve).on('SIGINT', resolve),
    );
    try {
      app.get(Metrics).watchProcess();
      const url = await listen(app, settings);
      const welcome = await (demo ? startDemo(app, url) : firstOperatorHint(app, url));
      console.log(`Weir is listening on ${url}${welcome}`);
      await stopRequested;
      await drain(app, settings);
    } finally {
      await app.close();
    }
  },
};
