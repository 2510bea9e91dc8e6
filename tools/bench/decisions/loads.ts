import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { anyOf } from './requests';

const CONNECTIONS = 64;

export interface Load {
  calls: number;
  seconds: number;
}

export function saveRequests(file: string, requests: string[]): string {
  fs.writeFileSync(file, requests.join('\f') + '\f');
  return file;
}

/** As fast as its connections can. Throws unless every answer is a success, or every one a refusal. */
export async function saturate(
  url: string,
  requestFile: string,
  seconds: number,
  expectRefusals = false,
  connections = CONNECTIONS,
): Promise<Load> {
  const options = [
    '-t1',
    `-c${connections}`,
    `-d${seconds}s`,
    '--timeout',
    '10s',
    '-s',
    'tools/bench/decisions/random-request.lua',
  ];
  const { stdout } = await promisify(execFile)('wrk', [...options, url, '--', requestFile]);
  const [calls, microseconds, refused, broken] = stdout
    .match(/^result (.+)$/m)[1]
    .split(' ')
    .map(Number);
  if (broken > 0 || refused !== (expectRefusals ? calls : 0))
    throw new Error(`Unexpected answers:\n${stdout}`);
  return { calls, seconds: microseconds / 1e6 };
}

/** `callers` loops in this process, each making one call after another. */
export async function callConcurrently(
  callers: number,
  seconds: number,
  call: () => Promise<{ allowed: boolean }>,
): Promise<Load> {
  const startedAt = performance.now();
  let calls = 0;
  await Promise.all(
    Array.from({ length: callers }, async () => {
      while (performance.now() - startedAt < seconds * 1000) {
        if (!(await call()).allowed) throw new Error('A call was refused');
        calls += 1;
      }
    }),
  );
  return { calls, seconds: (performance.now() - startedAt) / 1000 };
}

/**
 * The p99 latency in milliseconds at a fixed rate, which wrk cannot hold. Time counts from when a
 * request was due, so a server that stalls is charged for the requests that it kept waiting.
 */
export async function p99AtRate(
  url: string,
  requests: string[],
  perSecond: number,
  seconds: number,
): Promise<number> {
  const total = Math.floor(perSecond * seconds);
  const latencies: number[] = [];
  const waiting: number[] = [];
  const idle: ((dueAt: number) => void)[] = [];
  const sockets = Array.from({ length: CONNECTIONS }, () => {
    const socket = net.connect({
      host: '127.0.0.1',
      port: Number(new URL(url).port),
      noDelay: true,
    });
    let due = 0;
    const send = (dueAt: number) => {
      due = dueAt;
      socket.write(anyOf(requests));
    };
    // Each answer is small enough to arrive in one piece.
    socket.on('data', (answer) => {
      if (answer.toString('latin1', 9, 12) !== '200')
        throw new Error(`Unexpected answer: ${answer}`);
      latencies.push(performance.now() - due);
      if (waiting.length > 0) send(waiting.shift());
      else idle.push(send);
    });
    idle.push(send);
    return socket;
  });
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));

  const startedAt = performance.now();
  const dueAt = (index: number) => startedAt + (index * 1000) / perSecond;
  for (let next = 0; latencies.length < total; await sleep(1)) {
    if (performance.now() - startedAt > (seconds + 30) * 1000) throw new Error('Answers stopped');
    for (; next < total && dueAt(next) <= performance.now(); next++) {
      if (idle.length > 0) idle.shift()(dueAt(next));
      else waiting.push(dueAt(next));
    }
  }
  for (const socket of sockets) socket.destroy();
  return latencies.sort((a, b) => a - b)[Math.floor(total * 0.99)];
}
