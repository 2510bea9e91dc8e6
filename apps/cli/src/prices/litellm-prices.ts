// LiteLLM's price file has an entry for each model, in dollars a token.
import { type PriceInput, priceSchema, rateFault, shiftedDecimal } from '@weir/contracts';

type Fields = Record<string, unknown>;
type Rates = Record<string, string>;

/** Each meter's field, and the meter whose rate LiteLLM bills it at where that field is absent. */
const METERS: [meter: string, field: string, fallback?: string][] = [
  ['inputTokens', 'input_cost_per_token'],
  ['cachedTokens', 'cache_read_input_token_cost', 'inputTokens'],
  ['cacheWriteTokens', 'cache_creation_input_token_cost', 'inputTokens'],
  ['outputTokens', 'output_cost_per_token'],
  ['reasoningTokens', 'output_cost_per_reasoning_token', 'outputTokens'],
];
const PROMPT_METERS = ['inputTokens', 'cachedTokens', 'cacheWriteTokens'];
const TOKEN_FIELD = new RegExp(
  `^(${METERS.map(([, field]) => field).join('|')})(?:_above_(\\d+)(k?)_tokens)?$`,
);
const MICROS_PLACES = 6;
const MANY_TIERS = 'More than two tiers of rates';

/** Why a model has no price in the list. */
class LeftOut extends Error {}

export interface Conversion {
  prices: PriceInput[];
  /** Models, by the reason. */
  leftOut: Map<string, string[]>;
  /** The costs that a list has no place for, each with how many of the priced models have it. */
  unreadFields: Map<string, number>;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isUnread(field: string): boolean {
  return (
    /cost|pricing|multiplier/.test(field) && field !== 'tiered_pricing' && !TOKEN_FIELD.test(field)
  );
}

function microsOf(field: string, dollars: unknown): string {
  const isDecimal = typeof dollars === 'number' || typeof dollars === 'string';
  const rate = isDecimal ? shiftedDecimal(String(dollars), MICROS_PLACES) : undefined;
  if (rate === undefined) throw new LeftOut(`${field} is not an amount of 0 or more`);
  if (rateFault(rate)) throw new LeftOut('A rate has more digits than a list keeps');
  return rate;
}

function ratesOf(fields: Fields): Rates {
  const rates: Rates = {};
  for (const [meter, field, fallback] of METERS) {
    const rate =
      fields[field] == null ? fallback && rates[fallback] : microsOf(field, fields[field]);
    if (rate) rates[meter] = rate;
  }
  return rates;
}

/** The fields in force for short prompts, and perhaps for those of more than `count` tokens. */
interface Tiers {
  usual: Fields;
  above?: { count: number; fields: Fields };
}

function listedTiers(tiers: unknown[]): Tiers {
  if (tiers.length > 2) throw new LeftOut(MANY_TIERS);
  const [first, second] = tiers
    .map((fields) => {
      if (isFields(fields) && Array.isArray(fields.range))
        return { fields, range: fields.range as number[] };
      throw new LeftOut('Tiers that do not go by tokens');
    })
    .sort((one, other) => one.range[0]! - other.range[0]!);
  return {
    usual: first!.fields,
    above: second && { count: first!.range[1]!, fields: second.fields },
  };
}

function tiersOf(entry: Fields): Tiers {
  const listed = entry.tiered_pricing;
  if (Array.isArray(listed) && listed.length > 0) return listedTiers(listed);
  let above: Tiers['above'];
  for (const [name, value] of Object.entries(entry)) {
    const [, field, digits, thousands] = TOKEN_FIELD.exec(name) ?? [];
    if (!digits || value === null) continue;
    const count = Number(digits) * (thousands ? 1000 : 1);
    above ??= { count, fields: { ...entry } };
    if (above.count !== count) throw new LeftOut(MANY_TIERS);
    above.fields[field!] = value;
  }
  return { usual: entry, above };
}

/** The file gives a model that is billed by the image or the second a token rate of 0. */
function isBilledOtherwise(entry: Fields, rates: Rates): boolean {
  const others = Object.keys(entry).filter((field) => isUnread(field) && Number(entry[field]) > 0);
  if (Object.values(rates).every((rate) => rate === '0')) return others.length > 0;
  return ['input', 'output'].some(
    (side) => rates[`${side}Tokens`] === '0' && others.some((field) => field.startsWith(side)),
  );
}

function priceOf(model: string, entry: unknown): PriceInput {
  if (!isFields(entry) || model === 'sample_spec') throw new LeftOut('Not a model');
  const { usual, above } = tiersOf(entry);
  const rates = ratesOf(usual);
  if (Object.keys(rates).length === 0 || isBilledOtherwise(entry, rates)) {
    throw new LeftOut('Not priced by the token');
  }
  const price: PriceInput = { when: { model: model.replaceAll('*', '[*]') }, rates };
  if (above)
    price.above = { meters: PROMPT_METERS, count: above.count, rates: ratesOf(above.fields) };
  const [issue] = priceSchema.safeParse(price).error?.issues ?? [];
  if (issue) throw new LeftOut(`${issue.path.join('.')}: ${issue.message}`);
  return price;
}

/** Prices in `microUsd`, by the label `model`. A model is priced exactly or not at all. */
export function convertLitellmPrices(file: Fields): Conversion {
  const { prices, leftOut, unreadFields }: Conversion = {
    prices: [],
    leftOut: new Map(),
    unreadFields: new Map(),
  };
  for (const [model, entry] of Object.entries(file)) {
    try {
      prices.push(priceOf(model, entry));
    } catch (error) {
      if (!(error instanceof LeftOut)) throw error;
      if (!leftOut.has(error.message)) leftOut.set(error.message, []);
      leftOut.get(error.message)!.push(model);
      continue;
    }
    for (const field of Object.keys(entry as Fields).filter(isUnread)) {
      unreadFields.set(field, (unreadFields.get(field) ?? 0) + 1);
    }
  }
  return { prices, leftOut, unreadFields };
}
