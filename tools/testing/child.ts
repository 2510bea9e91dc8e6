import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), 'close');
  return port;
}

let detached = false;

/**
 * Gives each later child a session of its own, as a service has. Linux may share the CPU by session,
 * and each connection to Postgres makes one, which would weigh as much as all other programs together.
 */
export function startChildrenAsServices(): void {
  detached = true;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));
}

export type Child = ReturnType<typeof startChild>;

/** Starts a program, collecting its output. It is killed if this process exits first. Node gets our flags. */
export function startChild(program: string, args: string[], options: SpawnOptions = {}) {
  const nodeFlags = program === process.execPath ? process.execArgv : [];
  const child = spawn(program, [...nodeFlags, ...args], {
    detached,
    ...options,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  child.stderr.on('data', (chunk) => (output += chunk));
  const kill = () => child.kill('SIGKILL');
  process.setMaxListeners(0).once('exit', kill);
  const exited = once(child, 'exit').then(([code]): number | null => {
    process.off('exit', kill);
    return code;
  });

  return {
    pid: child.pid!,
    exited,
    output: () => output,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
    /** Resolves with the first match in the output; rejects if the program ends without one. */
    printed(pattern: RegExp) {
      return new Promise<RegExpMatchArray>((resolve, reject) => {
        const look = () => {
          const match = output.match(pattern);
          if (!match) return;
          child.stdout.off('data', look);
          child.stderr.off('data', look);
          resolve(match);
        };
        child.stdout.on('data', look);
        child.stderr.on('data', look);
        child.once('close', () => reject(new Error(`${program} ended early:\n${output}`)));
        look();
      });
    },
  };
}
