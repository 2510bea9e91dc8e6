const exact = new Intl.NumberFormat('en', { maximumFractionDigits: 6 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const percent = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });

export const formatNumber = (value: number): string => exact.format(value);
export const formatCompact = (value: number): string => compact.format(value);

/** For large type, where there is room for seven digits. */
export function formatFigure(value: number): string {
  return value < 1e7 ? formatNumber(value) : formatCompact(value);
}

/** A share never reads as none or all unless it is. */
export function formatPercent(share: number): string {
  if (share > 0.999 && share < 1) return '>99.9%';
  return share > 0 && share < 0.001 ? '<0.1%' : percent.format(share);
}

export function countOf(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const AMBIGUOUS = /(?<![\d.,])(?<!\d[ _])([1-9]\d{0,2})\.(\d{3})(?![\d.])/;

/** In much of the world "10.000" is ten thousand. Gives a plain way to write each reading. */
export function readingsOf(text: string): [large: string, small: string] | undefined {
  const [, whole, rest] = AMBIGUOUS.exec(text) ?? [];
  if (!rest) return undefined;
  return [
    whole + rest,
    rest.endsWith('0') ? String(Number(`${whole}.${rest}`)) : `${whole}.${rest}0`,
  ];
}

/** A figure as a form can start with it: "$1.234" becomes "$1.2340". */
export function unambiguous(figure: string): string {
  return figure.replace(AMBIGUOUS, (found) => `${found}0`);
}

/** Reads "1200", "1,200" and "0.5". Anything else, such as the ambiguous "0,5" and "10.000", is NaN. */
export function parseNumber(text: string): number {
  const trimmed = text.trim();
  const plain = /^-?(\d+|[1-9]\d{0,2}([, _]\d{3})+|(?=\.))(\.\d+)?$/.test(trimmed);
  return plain && !readingsOf(trimmed) ? Number(trimmed.replace(/[, _]/g, '')) : NaN;
}
