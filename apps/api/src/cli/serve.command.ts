import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Links } from '../manage/operators/links.service';
import { lowerHelperThreads } from '../platform/jobs/thread-priority';
import { Log } from '../platform/log';
import { Metrics } from '../platform/metrics';
import { Database } from '../platform/postgres/database';
import { readSettings, type Settings, unknownSettings } from '../platform/settings';
import { demoSettings, startDemo } from './demo/demo';
import { tuneHeap } from './heap-tuning';
import { moveHint } from './move/occupant';
import { Shutdown } from './shutdown';
import { cannotListen, createAppPatiently } from './start';
import { WaitingServer } from './waiting-server';

/** Takes the port over, and answers the address that a person on this machine would use. */
async function listen(
  app: NestFastifyApplication,
  settings: Settings,
  waiting: WaitingServer,
): Promise<string> {
  const port = waiting.address?.port ?? settings.env.PORT;
  await app.getHttpAdapter().getInstance().ready();
  waiting.close();
  await app.listen(port, settings.env.HOST).catch((error: unknown) => {
    throw cannotListen(settings, error);
  });
  return app.getUrl();
}

async function firstOperatorHint(app: NestFastifyApplication, url: string): Promise<string> {
  const setupLink = await app.get(Links).setupLink(url);
  return setupLink ? `\nCreate the first operator at ${setupLink}` : '';
}

/** `distDir` is the built package's folder. */
export async function serveUntilStopped(
  { demo }: { demo?: boolean },
  distDir: string,
): Promise<void> {
  const given = readSettings(process.env, distDir);
  const settings = demo ? demoSettings(given) : given;
  tuneHeap();
  // Embedded, they also write the journal.
  if (!settings.embedded) lowerHelperThreads();
  for (const name of unknownSettings(process.env)) {
    new Log(settings).warn(`${name} is not one of Weir's settings, and is ignored`);
  }
  // A terminal and npm may each send the signal, so a second one must not cut the drain short.
  let stop!: (reason: Error) => void;
  const stopRequested = new Promise((resolve, reject) => {
    process.on('SIGTERM', resolve).on('SIGINT', resolve);
    stop = reject;
  });
  const waiting = new WaitingServer();
  const app = await Promise.race([
    createAppPatiently(settings, waiting, stop),
    stopRequested.then(() => undefined),
  ]);
  if (!app) return;

  const shutdown = new Shutdown(app, settings);
  try {
    app.get(Metrics).watchProcess();
    const url = await listen(app, settings, waiting);
    const welcome = await (demo ? startDemo(app, url) : firstOperatorHint(app, url));
    const hint = await moveHint(settings, app.get(Database).pools.management);
    console.log(`Weir is listening on ${url}${welcome}${hint}`);
    await stopRequested;
    await shutdown.drain();
  } finally {
    await shutdown.close();
  }
}
