import { WeirError } from '../errors';
import { backoffMs } from '../transport/waiting';
import type { Cost, Decision } from '../types';

export interface Reservation {
  decision: Decision;
  /**
   * States the whole cost so far; the last call counts. It is charged even if the work then
   * throws. A meter left out is charged as reserved.
   */
  setCost(cost: Cost): void;
}

export interface HoldActions {
  extend(): Promise<unknown>;
  settle(cost: Cost | undefined): Promise<unknown>;
  release(): Promise<unknown>;
  onError(error: WeirError): void;
}

/** About an hour, at the longest backoff. */
const MAX_CLOSE_RETRIES = 720;

export function isUnavailable(error: unknown): error is WeirError {
  return error instanceof WeirError && error.code === 'unavailable';
}

/** An outage must lose neither the work's result nor its charge, so this goes on in the background. */
async function closeHold(
  close: () => Promise<unknown>,
  onError: HoldActions['onError'],
  retries: number = 0,
): Promise<void> {
  try {
    await close();
  } catch (error) {
    if (!isUnavailable(error) || retries === MAX_CLOSE_RETRIES) throw error;
    if (retries === 0) onError(error);
    const retry = (): void => void closeHold(close, onError, retries + 1).catch(onError);
    setTimeout(retry, backoffMs(retries)).unref?.();
  }
}

/** Keeps a hold open while `work` runs, then settles or releases it. */
export async function holdDuring<Result>(
  hold: HoldActions,
  ttlMs: number,
  work: (setCost: Reservation['setCost']) => Promise<Result>,
): Promise<Result> {
  let cost: Cost | undefined;
  let working = true;
  const extend = (): void => void hold.extend().catch((error) => working && hold.onError(error));
  const extending = setInterval(extend, ttlMs / 3);
  const settle = (): Promise<unknown> => hold.settle(cost);

  let result: Result;
  try {
    result = await work((spent) => (cost = spent)).finally(() => {
      working = false;
      clearInterval(extending);
    });
  } catch (error) {
    await closeHold(cost === undefined ? hold.release : settle, hold.onError).catch(hold.onError);
    throw error;
  }
  await closeHold(settle, hold.onError);
  return result;
}
