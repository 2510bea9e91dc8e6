import { WeirError } from '../errors';
import type { Cost, Decision, LabelsInput } from '../types';
import { isCost, roundedUp } from './cost';

export interface Reservation {
  decision: Decision;
  /**
   * States the whole cost so far; the last call counts. It is charged even if the work then
   * throws. A fraction is rounded up, and a meter left out is charged as reserved.
   */
  setCost(cost: Cost): void;
  /** Adds or replaces labels for the settlement's price and reports, as when another model answers. */
  setLabels(labels: LabelsInput): void;
}

export type Setters = Omit<Reservation, 'decision'>;

/** A call whose budgets pay only if it turns out that they should. */
export interface HeldCall {
  decision: Decision;
  /** Call it once, when the work is over. A test that throws charges. Failures go to `onError`. */
  finish: (isCharged: () => boolean | Promise<boolean>) => Promise<void>;
}

export interface HoldActions {
  extend(costSoFar: Cost | undefined): Promise<unknown>;
  settle(cost: Cost | undefined, labels: LabelsInput | undefined): Promise<unknown>;
  release(keepBuckets?: boolean): Promise<unknown>;
  onError(error: WeirError): void;
}

function invalidCost(given: unknown): WeirError {
  const shown = JSON.stringify(given, (_, value: unknown) =>
    typeof value === 'object' || typeof value === 'string' ? value : String(value),
  );
  const message = `setCost takes a number from 0, or such numbers by meter, and not ${shown}`;
  return new WeirError(message, { code: 'invalid_request', errors: [{ path: 'cost', message }] });
}

/** Extends a hold until the function that it returns is called. */
function keepOpen(
  hold: HoldActions,
  ttlMs: number,
  costSoFar?: () => Cost | undefined,
): () => void {
  let working = true;
  const extend = (): void =>
    void hold.extend(costSoFar?.()).catch((error) => working && hold.onError(error));
  const extending = setInterval(extend, ttlMs / 3);
  return () => {
    working = false;
    clearInterval(extending);
  };
}

export function holdUntilFinished(hold: HoldActions, ttlMs: number): HeldCall['finish'] {
  const stopExtending = keepOpen(hold, ttlMs);
  return async (isCharged) => {
    let charges = true;
    try {
      charges = await isCharged();
    } catch (cause) {
      const message = `The call is charged, as the test of whether to charge it threw: ${String(cause)}`;
      hold.onError(new WeirError(message, { code: 'invalid_request', cause }));
    }
    stopExtending();
    await (charges ? hold.settle(undefined, undefined) : hold.release(true)).catch(hold.onError);
  };
}

/**
 * Keeps a hold open while `work` runs, then settles or releases it. A bad cost throws only after
 * the last good one is settled, so that the work is not free.
 */
export async function holdDuring<Result>(
  hold: HoldActions,
  ttlMs: number,
  work: (setters: Setters) => Promise<Result>,
): Promise<Result> {
  let cost: Cost | undefined;
  let bad: { given: unknown } | undefined;
  const setCost = (given: Cost): void => {
    const whole = roundedUp(given);
    if (isCost(whole)) [cost, bad] = [whole, undefined];
    else bad = { given };
  };
  let labels: LabelsInput | undefined;
  const setLabels = (given: LabelsInput): void => void (labels = { ...labels, ...given });
  const stopExtending = keepOpen(hold, ttlMs, () => cost);

  let result: Result;
  try {
    result = await work({ setCost, setLabels }).finally(stopExtending);
  } catch (error) {
    await (cost === undefined && !bad ? hold.release() : hold.settle(cost, labels)).catch(
      hold.onError,
    );
    if (bad) hold.onError(invalidCost(bad.given));
    throw error;
  }
  await hold.settle(cost, labels);
  if (bad) throw invalidCost(bad.given);
  return result;
}
