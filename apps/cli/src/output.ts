import stringWidth from 'string-width';

type Figure = number | bigint | Dollars;
type Cell = string | Figure | null | undefined;
/** Each column's heading, and its cell for an item. */
export type Columns<Item> = Record<string, (item: Item) => Cell>;

const figures = new Intl.NumberFormat('en-US');

const money = new Intl.NumberFormat('en-US', {
  style: 'currency',
  currency: 'USD',
  minimumFractionDigits: 6,
});

class Dollars {
  constructor(private readonly micros: number | bigint) {}

  /** Scaled as text, since a sum may have more digits than a number holds. */
  toString(): string {
    return money.format(`${this.micros}e-6` as `${number}`);
  }
}

/** An amount of a meter, under the name that it is shown by. */
export function shownAmount(
  meter: string,
  amount: number,
  inDollars?: boolean,
): [name: string, figure: Figure] {
  return inDollars && meter === 'microUsd' ? ['dollars', new Dollars(amount)] : [meter, amount];
}

/** Users' text with its control characters spelled out, so that it cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** For people, on standard error, which leaves standard output to the result. */
export function note(text: string): void {
  console.error(text.split('\n').map(printable).join('\n'));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

const isFigure = (cell: Cell): cell is Figure => cell != null && typeof cell !== 'string';

function textOf(cell: Cell): string {
  if (cell instanceof Dollars) return cell.toString();
  return isFigure(cell) ? figures.format(cell) : printable(cell || '-');
}

function paddedColumn(heading: string, cells: Cell[]): string[] {
  const alignsRight = cells.some(isFigure);
  const texts = [heading.toUpperCase(), ...cells].map(textOf);
  const widths = texts.map((text) => stringWidth(text));
  const widest = widths.reduce((one, other) => Math.max(one, other));
  return texts.map((text, row) => {
    const padding = ' '.repeat(widest - widths[row]!);
    return alignsRight ? padding + text : text + padding;
  });
}

/** Leaves out columns in which no item has anything. */
export function printTable<Item>(items: Item[], columns: Columns<Item>, ifNone: string): void {
  if (items.length === 0) return note(ifNone);
  const padded = Object.entries(columns)
    .map(([heading, cellOf]) => [heading, items.map(cellOf)] as const)
    .filter(([, cells]) => cells.some((cell) => cell != null && cell !== ''))
    .map(([heading, cells]) => paddedColumn(heading, cells));
  const lines = padded[0]!.map((_, row) => padded.map((column) => column[row]).join('  '));
  console.log(lines.map((line) => line.trimEnd()).join('\n'));
}

/** Reads a list to its end, or to `max` items, and then says that there are more. */
export async function collect<Item>(list: AsyncIterable<Item>, max?: number): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of list) {
    if (items.length === max) {
      note(`There are more than these ${max}. Raise --max to see them.`);
      break;
    }
    items.push(item);
  }
  return items;
}

/** The largest page that is of use for `max` items. */
export function pageSizeFor(max: number = Infinity): number {
  return Math.min(1000, max + 1);
}

export function utc(time: string | null): string | null {
  return time && time.replace('T', ' ').replace(/\.\d+Z$/, 'Z');
}

export function pairs(record: Record<string, string | number> = {}): string {
  return Object.entries(record)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** In its two largest units, as `3d 4h`. */
export function duration(ms: number | null): string | null {
  if (!ms) return null;
  let left = Math.ceil(ms / 1000);
  const parts = UNITS.map(([unit, seconds]) => {
    const amount = Math.floor(left / seconds);
    left %= seconds;
    return amount > 0 ? `${amount}${unit}` : '';
  });
  const first = parts.findIndex(Boolean);
  return parts
    .slice(first, first + 2)
    .join(' ')
    .trim();
}
