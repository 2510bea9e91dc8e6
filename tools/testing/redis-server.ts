import { Redis } from 'ioredis';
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
export async function startRedis(
  config: (port: number) => string[] = () => [],
  args: string[] = [],
) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-redis-'));
  const port = await freePort();
  const configFile = path.join(dir, 'redis.conf');
  const lines = [
    'bind 127.0.0.1',
    `port ${port}`,
    `dir ${dir}`,
    'save ""',
    'repl-diskless-sync-delay 0',
    ...config(port),
  ];
  if (!args.includes('--sentinel')) lines.push('user hosted on >hosted ~* &* +@all -info');
  fs.writeFileSync(configFile, lines.join('\n'));

  let child: Child;
  const server = {
    port,
    dir,
    url: `redis://127.0.0.1:${port}`,
    /** As a user who may not run INFO, which hosted services forbid in scripts. */
    hostedUrl: `redis://hosted:hosted@127.0.0.1:${port}`,
    pid: () => child.pid,
    async start() {
      child = startChild(findProgram('redis'), [configFile, ...args]);
      await child.printed(/Ready to accept connections|\+monitor/);
    },
    /** Sends one command, on a connection of its own. */
    send(command: string, ...args: (string | number)[]) {
      const client = new Redis(port, '127.0.0.1');
      return client.call(command, ...args).finally(() => client.disconnect());
    },
    signal: (signal: NodeJS.Signals) => child.signal(signal),
    /** A crash. `start` brings it back with whatever it had saved. */
    kill: () => child.stop('SIGKILL'),
    /** As `redis-cli --rdb` does, by attaching as a replica. */
    async backUp() {
      const cli = findProgram('redis').replace(/server$/, 'cli');
      await startChild(cli, ['-p', String(port), '--rdb', path.join(dir, 'backup.rdb')]).exited;
    },
    /** Saves all that it has as it exits. */
    async stopCleanly() {
      await server.send('config', 'set', 'save', '3600 1');
      await child.stop();
    },
    /** Crashes and comes back with nothing. */
    async restartEmpty() {
      await server.kill();
      fs.rmSync(path.join(dir, 'dump.rdb'), { force: true });
      await server.start();
    },
    async destroy() {
      await server.kill();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
