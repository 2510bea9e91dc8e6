import { z } from 'zod';
import { type Condition, conditionSchema } from '../label';
import { MAX_METERS, meterSchema } from '../limit';
import { amountSchema, timeSchema } from '../primitives';
import { rateSchema } from './rate';

export const MAX_PRICES = 10_000;

const ratesSchema = z
  .record(meterSchema, rateSchema)
  .refine((rates) => Object.keys(rates).length > 0, 'Give at least one rate')
  .refine((rates) => Object.keys(rates).length <= MAX_METERS, `Give at most ${MAX_METERS} rates`)
  .describe("By meter: what one of it costs, in the list's meter. A decimal of up to 12 places");

export const priceSchema = z.strictObject({
  when: conditionSchema
    .optional()
    .describe('The labels that a call must have. Any call if left out'),
  from: timeSchema
    .transform((time) => new Date(time).toISOString())
    .pipe(z.string())
    .optional()
    .describe('When it takes over from earlier prices with the same when'),
  rates: ratesSchema,
  above: z
    .strictObject({
      meters: z
        .array(meterSchema)
        .min(1)
        .max(MAX_METERS)
        .refine((meters) => new Set(meters).size === meters.length, 'Names a meter twice'),
      count: amountSchema,
      rates: ratesSchema,
    })
    .optional()
    .describe('If these meters add up to more than count, the whole call takes these rates'),
});
export type Price = z.infer<typeof priceSchema>;
export type PriceInput = z.input<typeof priceSchema>;

export const pricesSchema = z.array(priceSchema).max(MAX_PRICES);

/** What of a list decides a call's price. */
export interface Pricing {
  meter: string;
  prices: Price[];
}

export const pricedSchema = z.object({ meter: z.string(), amount: z.int() });
export type Priced = z.infer<typeof pricedSchema>;

/** The prices that have the same `when`. */
export interface PriceGroup {
  when: Condition;
  /** Of its first price in the list. */
  place: number;
  /** Latest first. */
  schedule: { fromMs: number; row: number }[];
}

/** Equal for conditions that differ only in their order. */
function sorted(when: Condition = {}): Condition {
  const names = Object.keys(when).sort();
  return Object.fromEntries(names.map((name) => [name, [...new Set(when[name])].sort()]));
}

export function groupsOf(prices: Price[]): PriceGroup[] {
  const groups = new Map<string, PriceGroup>();
  prices.forEach(({ when: given, from }, row) => {
    const when = sorted(given);
    const name = JSON.stringify(when);
    if (!groups.has(name)) groups.set(name, { when, place: row, schedule: [] });
    groups.get(name)!.schedule.push({ fromMs: from ? Date.parse(from) : -1, row });
  });
  for (const { schedule } of groups.values())
    schedule.sort((one, other) => other.fromMs - one.fromMs);
  return [...groups.values()];
}

/** The meters that a price has rates for. */
export function ratedMeters({ rates, above }: Price): string[] {
  return Object.keys({ ...rates, ...above?.rates });
}

/** Equal for prices that say the same. */
export function priceText({ when, from, rates, above }: Price): string {
  const inOrder = (byMeter: object = {}): unknown[] => Object.entries(byMeter).sort();
  const tier = [above?.meters, above?.count, inOrder(above?.rates)];
  return JSON.stringify([sorted(when), from, inOrder(rates), tier]);
}

/** Those of `prices` that `others` lack. */
export function pricesNotIn(prices: Price[], others: Price[]): Price[] {
  const known = new Set(others.map(priceText));
  return prices.filter((price) => !known.has(priceText(price)));
}
