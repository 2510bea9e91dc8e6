import { type Entry, limitSchema, TENANT_DEFAULTS } from '@weir/contracts';
import { isDeepStrictEqual } from 'node:util';

const LIMIT_FIELDS = limitSchema.options.flatMap(({ shape }) => Object.entries(shape));
const LIMIT_DEFAULTS = Object.fromEntries(
  LIMIT_FIELDS.map(([name, field]) => [name, field.safeParse(undefined).data]),
);
const ENTRY_DEFAULTS = {
  ...TENANT_DEFAULTS,
  limits: [],
  metadata: {},
  scopes: [],
  description: '',
};
/** Postgres keeps no order of fields. Those not named here follow. */
const LIMIT_ORDER = [
  'name',
  'kind',
  'meter',
  'capacity',
  'refill',
  'intervalMs',
  'amount',
  'period',
  'max',
];

function without(defaults: Entry, entry: Entry): Entry {
  return Object.fromEntries(
    Object.entries(entry).filter(([name, value]) => !isDeepStrictEqual(value, defaults[name])),
  );
}

export function tidyLimit(limit: Entry): Entry {
  const first = LIMIT_ORDER.filter((name) => name in limit).map((name) => [name, limit[name]]);
  return without(LIMIT_DEFAULTS, { ...Object.fromEntries(first), ...limit });
}

/** An entry as a person would write it, without what is there by default. */
export function tidyEntry(entry: Entry): Entry {
  const limits = (entry.limits as Entry[] | undefined) ?? [];
  return without(ENTRY_DEFAULTS, { ...entry, limits: limits.map(tidyLimit) });
}
