import { isMapOf, OBJECT, wholeNumber } from '../option-rules';
import type { Cost } from '../types';

const AMOUNT = wholeNumber(0, 999_999_999_999_999);
const MAX_METERS = 16;

export function isCost(cost: unknown): cost is Cost {
  return AMOUNT.accepts(cost) || isMapOf(cost, MAX_METERS, AMOUNT.accepts);
}

function wholeAmount(amount: unknown): unknown {
  if (typeof amount !== 'number' || amount <= 0) return amount;
  // Digits past the 15th are the noise of floats: 1.1 * 100 is 110, not 111.
  return Math.ceil(Number(amount.toPrecision(15)));
}

/** An incurred cost with its fractions rounded up. What is not a number is left as it is. */
export function roundedUp<Given extends Cost | undefined>(cost: Given): Given {
  if (!OBJECT.accepts(cost)) return wholeAmount(cost) as Given;
  const amounts = Object.entries(cost!).map(([meter, amount]) => [meter, wholeAmount(amount)]);
  return Object.fromEntries(amounts) as Given;
}
