import { labelOf, type Labels } from '../label';
import { type Matcher, matcherOf } from '../label-patterns';
import {
  balanceValue,
  isAmbiguousPath,
  isTooLong,
  MAX_LABEL_LENGTH,
  readingsOf,
} from '../label-values';
import { ConditionIndex } from './condition-index';
import { groupsOf, type Price, type PriceGroup, type Pricing, ratedMeters } from './price';
import { RATE_SCALE, scaledRate } from './rate';

const MAX_KEPT_MATCHES = 500;

type Cost = ReadonlyMap<string, number>;
/** By meter, in lower case: a meter that a call spells otherwise must not be free. */
type Rates = Map<string, bigint>;

interface Group extends PriceGroup {
  matchers?: [label: string, matches: Matcher][];
}

/** What a list makes of a call. */
export interface Quote {
  /** The place in the list of the price that counts, if any does. */
  row: number | undefined;
  /** In the list's meter, rounded up. Undefined if no meter of the call has a rate. */
  amount: number | undefined;
  /** The meters that the call uses, and that the list prices only for other calls. */
  unpriced: string[];
}

function scaled(rates: Price['rates']): Rates {
  return new Map(
    Object.entries(rates).map(([meter, rate]) => [meter.toLowerCase(), scaledRate(rate)]),
  );
}

function isAbove({ meters, count }: NonNullable<Price['above']>, cost: Cost): boolean {
  let sum = 0;
  for (const [named, amount] of cost) {
    if (meters.some((meter) => meter.toLowerCase() === named.toLowerCase())) sum += amount;
  }
  return sum > count;
}

function isMet(group: Group, labels: Labels | undefined): boolean {
  group.matchers ??= Object.entries(group.when).map(([name, all]) => [name, matcherOf(name, all)]);
  for (const [name, matches] of group.matchers) {
    const value = labelOf(labels, name);
    if (value === undefined || !matches(value)) return false;
  }
  return true;
}

/** Prices calls by one version of a list, exactly, and in a time that its length does not set. */
export class Pricer {
  readonly meter: string;
  readonly prices: Price[];
  private readonly index: ConditionIndex<Group>;
  private readonly meters: Set<string>;
  private readonly labelNames: Set<string>;
  private readonly metGroups = new Map<string, Group[]>();
  private readonly scaledRates = new Map<Price['rates'], Rates>();

  constructor({ meter, prices }: Pricing) {
    this.meter = meter;
    this.prices = prices;
    this.index = new ConditionIndex(groupsOf(prices));
    this.meters = new Set(prices.flatMap(ratedMeters).map((rated) => rated.toLowerCase()));
    this.labelNames = new Set(prices.flatMap(({ when = {} }) => Object.keys(when)));
  }

  /** Whether a caller who names these meters has given the price itself. */
  isGivenIn(named: string[]): boolean {
    const own = this.meter.toLowerCase();
    return named.some((meter) => meter.toLowerCase() === own);
  }

  hasRateFor(meter: string): boolean {
    return this.meters.has(meter.toLowerCase());
  }

  hasPriceFor(labels: Labels, atMs: number): boolean {
    return this.quote(new Map(), labels, atMs).row !== undefined;
  }

  /** A path that backends read in several ways takes its dearest price, so no spelling is cheaper. */
  quote(cost: Cost, labels: Labels | undefined, atMs: number): Quote {
    const path = labelOf(labels, 'path');
    if (path === undefined || !isAmbiguousPath(path)) return this.quoteOne(cost, labels, atMs);
    const rank = ({ row, amount = 0, unpriced }: Quote): number =>
      row === undefined ? -1 : unpriced.length > 0 ? Infinity : amount;
    return readingsOf(path)
      .map((reading) => this.quoteOne(cost, { ...labels, path: reading }, atMs))
      .reduce((dearest, quote) => (rank(quote) > rank(dearest) ? quote : dearest));
  }

  /** Those of a call's labels that the list goes by. */
  labelsThatCount(labels: Labels = {}): Labels {
    const counted = Object.entries(labels).filter(([name]) => this.labelNames.has(name));
    return Object.fromEntries(
      counted.map(([name, value]) => [name, isTooLong(value) ? balanceValue(name, value) : value]),
    );
  }

  private quoteOne(cost: Cost, labels: Labels | undefined, atMs: number): Quote {
    const row = this.rowFor(labels, atMs);
    const rates = row === undefined ? undefined : this.ratesOf(this.prices[row]!, cost);
    const unpriced: string[] = [];
    let sum: bigint | undefined;
    for (const [named, count] of cost) {
      const meter = named.toLowerCase();
      const rate = rates?.get(meter);
      if (rate !== undefined) sum = (sum ?? 0n) + rate * BigInt(count);
      else if (count > 0 && this.meters.has(meter) && !(rates && meter === 'permits')) {
        unpriced.push(named);
      }
    }
    const amount = sum === undefined ? undefined : Number((sum + RATE_SCALE - 1n) / RATE_SCALE);
    return { row, amount, unpriced };
  }

  /** A `when` none of whose prices is in force yet is passed over. */
  private rowFor(labels: Labels | undefined, atMs: number): number | undefined {
    for (const { schedule } of this.groupsMetBy(labels)) {
      const inForce = schedule.find(({ fromMs }) => fromMs <= atMs);
      if (inForce) return inForce.row;
    }
    return undefined;
  }

  /** In the list's order. Most calls have one of a few models or routes, so the latest are kept. */
  private groupsMetBy(labels: Labels | undefined): Group[] {
    // No value holds a NUL.
    let values = '';
    for (const name of this.labelNames) {
      const value = labelOf(labels, name);
      if (value !== undefined) values += `${name}=${value}\0`;
    }
    let groups = this.metGroups.get(values);
    if (groups) return groups;
    groups = this.index.candidates(labels).filter((group) => isMet(group, labels));
    groups.sort((one, other) => one.place - other.place);
    if (this.metGroups.size >= MAX_KEPT_MATCHES) this.metGroups.clear();
    if (values.length <= MAX_LABEL_LENGTH) this.metGroups.set(values, groups);
    return groups;
  }

  private ratesOf({ rates: usual, above }: Price, cost: Cost): Rates {
    const given = above && isAbove(above, cost) ? above.rates : usual;
    let rates = this.scaledRates.get(given);
    if (!rates) this.scaledRates.set(given, (rates = scaled(given)));
    return rates;
  }
}
