import { z } from 'zod';

const PLACES = 12;
const MAX_WHOLE_DIGITS = 15;
/** A double keeps this many digits of what was written. */
const NUMBER_DIGITS = 15;
const DECIMAL = /^(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** The parts into which a rate divides one unit. */
export const RATE_SCALE = 10n ** BigInt(PLACES);

/** `digits` × 10 to the `exponent`, with no zero at either end of the digits. */
interface Decimal {
  digits: string;
  exponent: number;
}

function decimalOf(text: string): Decimal | undefined {
  const parts = DECIMAL.exec(text);
  if (!parts) return undefined;
  const [, whole = '', fraction = '', power = '0'] = parts;
  const all = (whole + fraction).replace(/^0+/, '');
  const digits = all.replace(/0+$/, '');
  return { digits, exponent: digits ? +power - fraction.length + all.length - digits.length : 0 };
}

function textOf({ digits, exponent }: Decimal): string {
  if (exponent >= 0) return (digits || '0') + '0'.repeat(exponent);
  const padded = digits.padStart(1 - exponent, '0');
  return `${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
}

/** A decimal times a power of ten, exactly and in plain digits. Undefined if it is no decimal. */
export function shiftedDecimal(text: string, places: number): string | undefined {
  const decimal = decimalOf(text);
  return (
    decimal && textOf({ ...decimal, exponent: decimal.digits ? decimal.exponent + places : 0 })
  );
}

/** A checked rate, in parts of `RATE_SCALE`. */
export function scaledRate(rate: string): bigint {
  return BigInt(shiftedDecimal(rate, PLACES)!);
}

export function rateFault(given: string | number): string | undefined {
  const text = String(given);
  const decimal = decimalOf(text.replace(/^-/, ''));
  if (!decimal) return 'Must be a decimal, such as 0.15';
  const { digits, exponent } = decimal;
  if (text.startsWith('-')) return 'Must not be negative';
  if (-exponent > PLACES) return `Must have at most ${PLACES} decimal places`;
  if (digits.length + exponent > MAX_WHOLE_DIGITS) {
    return `Must have at most ${MAX_WHOLE_DIGITS} digits before the point`;
  }
  return typeof given === 'number' && digits.length > NUMBER_DIGITS
    ? 'Has more digits than a number keeps. Give it as text'
    : undefined;
}

export const rateSchema = z
  .union([z.string().max(64), z.number()], { error: 'Must be a decimal, as text or a number' })
  .transform((given, context) => {
    const message = rateFault(given);
    if (!message) return shiftedDecimal(String(given), 0)!;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  })
  .pipe(z.string());
