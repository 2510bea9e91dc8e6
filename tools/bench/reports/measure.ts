import { ADMIN_TOKEN } from '../../testing/stores';

export type Call = string | [path: string, body: object];

async function request(url: string, call: Call): Promise<Response> {
  const [path, body] = typeof call === 'string' ? [call] : call;
  const response = await fetch(url + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  if (!response.ok)
    throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return response;
}

export async function send(url: string, call: Call): Promise<string> {
  return (await request(url, call)).text();
}

/** Drops the answer as it comes, so that reading it delays nothing else here. */
export async function drain(url: string, call: Call): Promise<void> {
  await (await request(url, call)).body.pipeTo(new WritableStream());
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startedMs = performance.now();
  await work();
  return performance.now() - startedMs;
}

export function quantile(samples: number[], share: number): number {
  const sorted = [...samples].sort((one, other) => one - other);
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))]!;
}

/** Sends one call after another until `work` ends, and answers how long each took. */
export async function latenciesDuring(
  url: string,
  call: Call,
  work: Promise<unknown>,
): Promise<number[]> {
  let working = true;
  const latencies: number[] = [];
  const probe = async (): Promise<void> => {
    while (working) {
      latencies.push(await timeMs(() => send(url, call)));
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  };
  await Promise.all([probe(), work.finally(() => (working = false))]);
  return latencies;
}
