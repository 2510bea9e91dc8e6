import { setTimeout } from 'node:timers/promises';

/** Polls another process until `probe` gives something truthy without throwing. */
export async function until<T>(probe: () => T | Promise<T>, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await setTimeout(20);
  }
  throw new Error(`Still waiting after ${timeoutMs} ms for ${probe}: ${cause}`, { cause });
}
