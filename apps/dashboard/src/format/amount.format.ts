import type { Limit } from '@weir/contracts';
import {
  countOf,
  formatCompact,
  formatFigure,
  formatNumber,
  parseNumber,
  readingsOf,
  unambiguous,
} from './number.format';

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));

/** "USD" for the meter `microUsd`, which counts millionths of a dollar. */
export function currencyOf(meter: string): string | undefined {
  const code = /^micro_?([a-z]{3})$/i.exec(meter)?.[1]?.toUpperCase();
  return code && CURRENCIES.has(code) ? code : undefined;
}

/** What a limit's own figures are amounts of. A concurrency limit counts holds, whatever its meter. */
export function figuresMeterOf({ kind, meter }: Pick<Limit, 'kind' | 'meter'>): string {
  return kind === 'concurrency' ? 'permits' : meter;
}

function formatMoney(micros: number, currency: string, options: Intl.NumberFormatOptions): string {
  const format = new Intl.NumberFormat('en', {
    style: 'currency',
    currency,
    trailingZeroDisplay: 'stripIfInteger',
    ...options,
  });
  // Scaled as text, since a sum may have more digits than a number holds.
  return format.format(`${micros}e-6` as `${number}`);
}

/** Exactly, without the meter's name: "1,200" or "$12.34". */
export function formatAmount(amount: number, meter: string): string {
  const currency = currencyOf(meter);
  if (!currency) return formatNumber(amount);
  return formatMoney(amount, currency, { maximumFractionDigits: 12 });
}

/** For little room: "1.2K", "$12.34" or "$1.2K". */
export function formatCompactAmount(amount: number, meter: string): string {
  const currency = currencyOf(meter);
  if (!currency) return formatCompact(amount);
  if (Math.abs(amount) < 1e9) return formatRoundedAmount(amount, meter);
  return formatMoney(amount, currency, { notation: 'compact', maximumFractionDigits: 1 });
}

/** As `formatAmount`, but money is rounded to cents, unless that would hide it. */
export function formatRoundedAmount(amount: number, meter: string): string {
  const currency = currencyOf(meter);
  if (!currency || Math.abs(amount) < 1e4) return formatAmount(amount, meter);
  return formatMoney(amount, currency, { maximumFractionDigits: 2 });
}

/** For large type. */
export function formatAmountFigure(amount: number, meter: string): string {
  return currencyOf(meter) ? formatRoundedAmount(amount, meter) : formatFigure(amount);
}

/** What amounts are read in: "tokens", or "USD". */
export function unitOf(meter: string): string {
  return currencyOf(meter) ?? meter;
}

/** "1,200", "1,200 tokens" or "$12.34". */
export function describeAmount(amount: number, meter: string): string {
  const text = formatAmount(amount, meter);
  return meter === 'permits' || currencyOf(meter) ? text : `${text} ${meter}`;
}

/** As `describeAmount`, but money is to the cent: "$7.532" is easily read as thousands. */
export function describeRoundedAmount(amount: number, meter: string): string {
  return currencyOf(meter) ? formatRoundedAmount(amount, meter) : describeAmount(amount, meter);
}

export function describeCost(cost: Record<string, number>): string {
  return Object.entries(cost)
    .map(([meter, amount]) =>
      meter === 'permits' ? countOf(amount, 'permit') : describeAmount(amount, meter),
    )
    .join(', ');
}

/** In the meter's own units, or NaN. Money is typed as "50", "$50.00" or "50 USD". */
export function parseAmount(text: string, meter: string): number {
  const currency = currencyOf(meter);
  if (!currency) return parseNumber(text);
  const signs = (['symbol', 'narrowSymbol'] as const).map((currencyDisplay) =>
    formatMoney(0, currency, { currencyDisplay }).replace('0', '').trim(),
  );
  const bare = [currency, ...signs].reduce(
    (rest, sign) => rest.replace(sign.toUpperCase(), ''),
    text.toUpperCase(),
  );
  return Number(`${parseNumber(bare.replace(/^\s*-\s+/, '-'))}e6`);
}

/** What `parseAmount` reads back as this amount. */
export function toAmountInput(amount: number, meter: string): string {
  return unambiguous(formatAmount(amount, meter));
}

export function ambiguityFault(text: string): string | undefined {
  const readings = readingsOf(text);
  return readings && `This can be read in two ways. Write ${readings.join(' or ')}`;
}

/** What to tell someone whose text is no whole amount of the meter. */
export function amountFault(text: string, meter: string): string {
  return (
    ambiguityFault(text) ??
    (currencyOf(meter)
      ? `Enter an amount such as ${formatAmount(12_500_000, meter)}, with at most 6 decimals`
      : 'Enter a whole number')
  );
}
