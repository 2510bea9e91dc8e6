import fs from 'node:fs';
import path from 'node:path';
import { freePort, startChild } from '../../testing/child';
import { findProgram } from '../../testing/programs.mjs';
import { until } from '../../testing/until';

export async function startPeer(name: 'empty' | 'flexible' | 'throttler', redisUrl: string) {
  const args = ['tools/run-ts.mjs', `tools/bench/decisions/peers/${name}.ts`];
  const child = startChild(process.execPath, args, {
    env: { ...process.env, REDIS_URL: redisUrl },
  });
  return { ...child, url: (await child.printed(/listening on (\S+)\n/))[1] };
}

/** Traefik's Redis rate limiter in front of its own ping, if Traefik is installed. */
export async function startTraefik(redisPort: number, scratchDir: string) {
  const program = findProgram('traefik');
  if (!program) return undefined;
  const rateLimit = {
    average: 1e6,
    burst: 1e6,
    sourceCriterion: { requestHeaderName: 'X-API-Key' },
    redis: { endpoints: [`127.0.0.1:${redisPort}`], poolSize: 64 },
  };
  const http = {
    routers: {
      limited: { rule: 'PathPrefix(`/`)', service: 'ping@internal', middlewares: ['limit'] },
    },
    middlewares: { limit: { rateLimit } },
  };
  const file = path.join(scratchDir, 'traefik.yml');
  fs.writeFileSync(file, JSON.stringify({ http }));

  const address = `127.0.0.1:${await freePort()}`;
  const child = startChild(program, [
    `--entrypoints.web.address=${address}`,
    `--providers.file.filename=${file}`,
    '--ping.manualrouting=true',
    '--global.checknewversion=false',
    '--global.sendanonymoususage=false',
  ]);
  const url = `http://${address}`;
  await until(async () => (await fetch(url, { headers: { 'x-api-key': 'first' } })).ok);
  return { ...child, url };
}
