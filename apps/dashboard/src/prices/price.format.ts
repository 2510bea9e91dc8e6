import type { Labels, Price } from '@weir/contracts';
import { currencyOf } from '../format/amount.format';
import { rowsOfCondition } from '../format/label.rows';

/** A rate in millionths of a currency for one is the same figure in that currency for a million. */
export function rateUnitOf(meter: string): string {
  const currency = currencyOf(meter);
  return currency ? `${currency} a million` : `${meter} each`;
}

/** A price's patterns, as labels to show. */
export function patternsOf({ when }: Price): Labels {
  return Object.fromEntries(rowsOfCondition(when).map(({ name, value }) => [name, value]));
}
