import type { Terms } from './terms';

/** A term takes about 600 bytes, with its encodings. */
export const MAX_KEPT_TERMS = 250_000;

let bySet = new WeakMap<object, Map<string, Terms>>();
let count = 0;

/**
 * The terms of every set of limits, for each way in which labels have chosen among them. One bound
 * holds for all, since a tenant can have any number of sets. At the bound, all are made anew.
 */
export const keptTerms = {
  get(set: object, variant: string): Terms | undefined {
    return bySet.get(set)?.get(variant);
  },

  set(set: object, variant: string, terms: Terms): void {
    const size = 1 + Math.max(terms.limits.length, terms.inForce?.length ?? 0);
    if (count + size > MAX_KEPT_TERMS) [bySet, count] = [new WeakMap(), 0];
    count += size;
    if (!bySet.has(set)) bySet.set(set, new Map());
    bySet.get(set)!.set(variant, terms);
  },
};
