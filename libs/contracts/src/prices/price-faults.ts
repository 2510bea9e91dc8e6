import type { Condition } from '../label';
import { coversPattern, valueMatching } from '../label-patterns';
import type { FieldError } from '../problem';
import { ConditionIndex } from './condition-index';
import { groupsOf, type Price, type PriceGroup, type Pricing, ratedMeters } from './price';

/** A `when` with more combinations of patterns is only held against each earlier one as a whole. */
const MAX_COMBINATIONS = 64;

function meterFaults({ meter: listMeter, prices }: Pricing): FieldError[] {
  const faults: FieldError[] = [];
  const spellings = new Map([['permits', 'permits']]);
  const check = (path: string, meter: string): void => {
    const first = spellings.get(meter.toLowerCase()) ?? meter;
    spellings.set(meter.toLowerCase(), first);
    if (first !== meter) {
      faults.push({ path, message: `Differs only in case from the meter "${first}"` });
    } else if (meter === listMeter && meter !== 'permits' && path !== 'meter') {
      const message = `Can never apply, as a call that names the list's own meter is not priced`;
      faults.push({ path, message });
    }
  };
  const rated = new Set(prices.flatMap(ratedMeters));
  check('meter', listMeter);
  prices.forEach(({ rates, above }, row) => {
    for (const meter in rates) check(`prices.${row}.rates.${meter}`, meter);
    if (!above) return;
    for (const meter in above.rates) check(`prices.${row}.above.rates.${meter}`, meter);
    const path = `prices.${row}.above.meters`;
    above.meters.forEach((meter, place) => check(`${path}.${place}`, meter));
    if (!above.meters.some((meter) => rated.has(meter))) {
      faults.push({ path, message: 'Name a meter that the list has a rate for' });
    }
  });
  return faults;
}

/** Conditions that together match what `when` does. */
function combinationsOf(when: Condition): Condition[] {
  const labels = Object.entries(when);
  const count = labels.reduce((product, [, patterns]) => product * patterns.length, 1);
  if (count > MAX_COMBINATIONS) return [when];
  return labels.reduce<Condition[]>(
    (partial, [name, patterns]) =>
      partial.flatMap((others) => patterns.map((pattern) => ({ ...others, [name]: [pattern] }))),
    [{}],
  );
}

function covers(wide: Condition, narrow: Condition): boolean {
  return Object.entries(wide).every(
    ([name, patterns]) =>
      Object.hasOwn(narrow, name) &&
      narrow[name]!.every((pattern) => coversPattern(name, patterns, pattern)),
  );
}

/** Where a new price can apply: with those of the same `when`, else before any that takes its calls. */
export function placeFor(prices: Price[], { when = {} }: Price): number {
  const isWider = (other: Price): boolean => covers(other.when ?? {}, when);
  const twin = prices.findLastIndex((other) => isWider(other) && covers(when, other.when ?? {}));
  if (twin >= 0) return twin + 1;
  const wider = prices.findIndex(isWider);
  return wider >= 0 ? wider : prices.length;
}

const startOf = ({ schedule }: PriceGroup): number => schedule.at(-1)!.fromMs;

/** Of the earlier groups that between them take all of a group's calls, the last to come in force. */
function shadowOf(group: PriceGroup, index: ConditionIndex<PriceGroup>): PriceGroup | undefined {
  let shadow: PriceGroup | undefined;
  for (const part of combinationsOf(group.when)) {
    const sample = Object.entries(part).map(([name, [first]]) => [
      name,
      valueMatching(name, first!),
    ]);
    const [cover] = index
      .candidates(Object.fromEntries(sample))
      .filter(({ place, when }) => place < group.place && covers(when, part))
      .sort((one, other) => startOf(one) - startOf(other) || one.place - other.place);
    if (!cover) return undefined;
    if (!shadow || startOf(cover) > startOf(shadow)) shadow = cover;
  }
  return shadow;
}

function unreachablePrices(prices: Price[]): FieldError[] {
  const groups = groupsOf(prices);
  const index = new ConditionIndex(groups);
  return groups.flatMap((group) => {
    const shadow = shadowOf(group, index);
    return group.schedule.flatMap(({ fromMs, row }, place) => {
      const twin = group.schedule[place - 1];
      const reason =
        twin?.fromMs === fromMs
          ? `prices.${twin.row} is for the same calls from the same time`
          : shadow &&
            startOf(shadow) <= fromMs &&
            `prices.${shadow.place} comes first and matches too`;
      return reason ? [{ path: `prices.${row}`, message: `Can never apply, as ${reason}` }] : [];
    });
  });
}

/** What is wrong with a list whose prices are each well formed. */
export function pricingFaults(pricing: Pricing): FieldError[] {
  return [...meterFaults(pricing), ...unreachablePrices(pricing.prices)];
}
