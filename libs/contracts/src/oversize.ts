// zod parses every member of a list before it looks at the list's length, and makes an issue of
// each bad one. This looks at sizes alone, so that input far past a limit costs next to nothing.
import type { z } from 'zod';

type Schema = z.core.$ZodType;

/** Up to this many items or fields, zod is quick enough, and has each schema's own words. */
const FEW_ITEMS = 100;
const FEW_FIELDS = 64;
/** Of labels or meters. */
const FEW_NAMES = 24;

export interface Oversize {
  path: (string | number)[];
  /** Absent for an object, whose true limit is lower than what is looked for here. */
  limit?: { maximum: number; unit: string };
}

type Finder = (input: unknown) => Oversize | undefined;

const finders = new WeakMap<Schema, Finder>();
const totals = new WeakMap<object, Finder>();

/** Limits what a schema's input holds in all. `count` is given input that is not yet checked. */
export function withTotal<Limited extends Schema>(
  schema: Limited,
  maximum: number,
  unit: string,
  count: (input: unknown) => number,
): Limited {
  // By its definition, which a described copy shares.
  totals.set(schema._zod.def, (input) =>
    count(input) > maximum ? { path: [], limit: { maximum, unit } } : undefined,
  );
  return schema;
}

function within(step: string | number, found: Oversize): Oversize {
  return { ...found, path: [step, ...found.path] };
}

function ofList(maximum: number, inItem: Finder | undefined): Finder {
  return (input) => {
    if (!Array.isArray(input)) return undefined;
    if (input.length > Math.max(maximum, FEW_ITEMS))
      return { path: [], limit: { maximum, unit: 'items' } };
    for (let index = 0; inItem && index < input.length; index++) {
      const found = inItem(input[index]);
      if (found) return within(index, found);
    }
    return undefined;
  };
}

function ofFields(maximum: number, finderFor: (name: string) => Finder | undefined): Finder {
  return (input) => {
    if (typeof input !== 'object' || input === null || Array.isArray(input)) return undefined;
    let count = 0;
    for (const name in input) {
      if (++count > maximum) return { path: [] };
      const value = (input as Record<string, unknown>)[name];
      const found = typeof value === 'object' && finderFor(name)?.(value);
      if (found) return within(name, found);
    }
    return undefined;
  };
}

function firstOf(candidates: (Finder | undefined)[]): Finder | undefined {
  const all = candidates.filter((finder) => finder !== undefined);
  if (all.length <= 1) return all[0];
  return (input) =>
    all.reduce<Oversize | undefined>((found, find) => found ?? find(input), undefined);
}

function maxLengthOf({ checks = [] }: z.core.$ZodArrayDef): number {
  const maxima = checks.map(({ _zod: { def } }) =>
    def.check === 'max_length' ? (def as z.core.$ZodCheckMaxLengthDef).maximum : Infinity,
  );
  return Math.min(...maxima);
}

function ofParts(schema: Schema): Finder | undefined {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  switch (def.type) {
    case 'array':
      return ofList(maxLengthOf(def), finderOf(def.element));
    case 'object': {
      const byName = new Map(
        Object.entries(def.shape).map(([name, part]) => [name, finderOf(part)]),
      );
      return ofFields(FEW_FIELDS, (name) => byName.get(name));
    }
    case 'record': {
      // What is free in form has a limit in bytes.
      if (def.valueType._zod.def.type === 'unknown') return undefined;
      const inValue = finderOf(def.valueType);
      return ofFields(FEW_NAMES, () => inValue);
    }
    case 'union':
      return firstOf(def.options.map(finderOf));
    case 'pipe':
      return finderOf(def.in);
    default:
      return 'innerType' in def ? finderOf(def.innerType) : undefined;
  }
}

function finderOf(schema: Schema): Finder | undefined {
  return firstOf([ofParts(schema), totals.get(schema._zod.def)]);
}

/** The first part of `input` that is far too large for `schema`. */
export function findOversize(schema: Schema, input: unknown): Oversize | undefined {
  let find = finders.get(schema);
  if (!find) finders.set(schema, (find = finderOf(schema) ?? ((): undefined => undefined)));
  return find(input);
}
