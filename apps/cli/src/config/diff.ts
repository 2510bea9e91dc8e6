import { type Entry, type Price, pricesNotIn } from '@weir/contracts';
import type { ConfigChange } from '@weir/sdk';
import { isDeepStrictEqual, styleText } from 'node:util';
import { printable } from '../output';
import { tidyEntry, tidyLimit } from './tidy';

const COLOURS = { '+': 'green', '-': 'red', '~': 'yellow', '!': 'magenta' } as const;
const MARKS = { create: '+', update: '~', delete: '-' } as const;

const MAX_SHOWN_PRICES = 50;

type Line = [mark: keyof typeof COLOURS, text: string];

function isEntry(value: unknown): value is Entry {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** On one line, as YAML would have it. */
function shown(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(shown).join(', ')}]`;
  if (isEntry(value)) {
    const fields = Object.entries(value).map(([name, member]) => `${name}: ${shown(member)}`);
    return `{ ${fields.join(', ')} }`;
  }
  const isPlain =
    typeof value === 'string' && /^(?!(true|false|null)$)\p{L}[\p{L}\d_./-]*$/u.test(value);
  return isPlain ? value : JSON.stringify(value);
}

function differences(path: string, before: unknown, after: unknown): Line[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (before === undefined) return [['+', `${path}: ${shown(after)}`]];
  if (after === undefined) return [['-', `${path}: ${shown(before)}`]];
  if (!isEntry(before) || !isEntry(after)) {
    return [['~', `${path}: ${shown(before)} → ${shown(after)}`]];
  }
  return Object.keys({ ...before, ...after }).flatMap((name) =>
    differences(path ? `${path}.${name}` : name, before[name], after[name]),
  );
}

/** Overrides are matched by their `when`, and by their turn among those that have the same. */
function overrideDifferences(path: string, before: Entry[] = [], after: Entry[] = []): Line[] {
  const [old, now] = [before, after].map((overrides) => {
    const named = new Map<string, Entry>();
    for (const { when, ...figures } of overrides) {
      let name = shown(when);
      for (let turn = 2; named.has(name); turn++) name = `${shown(when)} (${turn})`;
      named.set(name, figures);
    }
    return named;
  }) as [Map<string, Entry>, Map<string, Entry>];
  const lines = [...new Set([...old.keys(), ...now.keys()])].flatMap((name) =>
    differences(`${path} ${name}`, old.get(name), now.get(name)),
  );
  // The first that matches counts.
  const [oldOrder, order] = [old, now].map((side) =>
    [...side.keys()].filter((name) => old.has(name) && now.has(name)),
  );
  if (!isDeepStrictEqual(oldOrder, order))
    lines.push(['~', `order of ${path}: ${order!.join(', ')}`]);
  return lines;
}

/** Limits are matched by name, so that one more or fewer does not shift the rest. */
function limitDifferences(before: Entry[], after: Entry[]): Line[] {
  const [old, now] = [before, after].map(
    (limits) => new Map(limits.map(({ name, ...limit }) => [name as string, limit])),
  ) as [Map<string, Entry>, Map<string, Entry>];
  const lines = [...new Set([...old.keys(), ...now.keys()])].flatMap((name) => {
    const pair = [old.get(name), now.get(name)];
    const [one, other] = pair.every(Boolean)
      ? pair
      : pair.map((limit) => limit && tidyLimit(limit));
    const [rest, otherRest] = [one, other].map((limit) => {
      const { overrides: _, ...fields } = limit ?? {};
      return limit && fields;
    });
    return [
      ...differences(`limits.${name}`, rest, otherRest),
      ...overrideDifferences(
        `limits.${name}.overrides`,
        one?.overrides as Entry[],
        other?.overrides as Entry[],
      ),
    ];
  });
  return lines.length > 0
    ? lines
    : differences('order of limits', [...old.keys()], [...now.keys()]);
}

/** Prices have no names, so one that has changed shows as one less and one more. */
function priceDifferences(before: Price[], after: Price[]): Line[] {
  const side = (mark: '+' | '-', prices: Price[]): Line[] => {
    const lines = prices
      .slice(0, MAX_SHOWN_PRICES)
      .map((price): Line => [mark, `price ${shown(price)}`]);
    const more = prices.length - lines.length;
    return more > 0 ? [...lines, [mark, `and ${more} more, which --json shows`]] : lines;
  };
  const lines = [
    ...side('-', pricesNotIn(before, after)),
    ...side('+', pricesNotIn(after, before)),
  ];
  return lines.length > 0 || isDeepStrictEqual(before, after) ? lines : [['~', 'order of prices']];
}

function linesOf({ before, after, tenant }: ConfigChange): Line[] {
  const sides =
    before && after ? [before, after] : [before, after].map((entry) => entry && tidyEntry(entry));
  const [old, now] = sides.map((entry) => {
    const { externalId: _, limits = [], prices = [], ...fields } = entry ?? {};
    if (tenant !== undefined) delete fields.tenant;
    return { limits: limits as Entry[], prices: prices as Price[], fields };
  });
  return [
    ...differences('', old!.fields, now!.fields),
    ...limitDifferences(old!.limits, now!.limits),
    ...priceDifferences(old!.prices, now!.prices),
  ];
}

function painted([mark, text]: Line): string {
  const line = `${mark} ${printable(text)}`;
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(COLOURS[mark], line) : line;
}

export function describeChange(change: ConfigChange): string {
  const warnings = change.warnings.map((warning): Line => ['!', `Warning: ${warning}`]);
  const { action, type, externalId, tenant, secret } = change;
  const issued: Line[] = secret ? [['!', `Its secret is shown only now: ${secret}`]] : [];
  const details = [...linesOf(change), ...warnings, ...issued].map(
    (line) => `    ${painted(line)}`,
  );
  const subject = `${type} ${externalId}${tenant === undefined ? '' : ` of ${tenant}`}`;
  return [painted([MARKS[action], subject]), ...details].join('\n');
}

export function summaryOf(changes: ConfigChange[], isDryRun: boolean): string {
  if (changes.length === 0) return 'No changes. Weir matches the file.';
  const counts = Object.keys(MARKS).map((action) => {
    const { length } = changes.filter((change) => change.action === action);
    return isDryRun ? `${length} to ${action}` : `${length} ${action}d`;
  });
  const { length } = changes.flatMap(({ warnings }) => warnings);
  const warned = length === 0 ? '' : `, with ${length} ${length === 1 ? 'warning' : 'warnings'}`;
  return `${counts.join(', ')}${warned}.${isDryRun ? ' Nothing was changed.' : ''}`;
}
