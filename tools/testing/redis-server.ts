import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type Child, freePort, startChild } from './child';
import { findProgram } from './programs.mjs';

export type RedisServer = Awaited<ReturnType<typeof startRedis>>;

/**
 * A throw-away Redis on a free loopback port, which saves only when told to.
 * `config` gives further lines of redis.conf.
 */
export async function startRedis(config: (port: number) => string[] = () => []) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-redis-'));
  const port = await freePort();
  const configFile = path.join(dir, 'redis.conf');
  const lines = ['bind 127.0.0.1', `port ${port}`, `dir ${dir}`, 'save ""', ...config(port)];
  fs.writeFileSync(configFile, lines.join('\n'));

  let child: Child;
  const server = {
    port,
    dir,
    url: `redis://127.0.0.1:${port}`,
    pid: () => child.pid,
    async start() {
      child = startChild(findProgram('redis'), [configFile]);
      await child.printed(/Ready to accept connections/);
    },
    signal: (signal: NodeJS.Signals) => child.signal(signal),
    /** A crash. `start` brings it back with whatever it had saved. */
    kill: () => child.stop('SIGKILL'),
    async destroy() {
      await server.kill();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
