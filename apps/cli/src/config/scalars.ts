// YAML reads `+4915` as 4915 and `3.10` as 3.1. Whether that matters depends on where a value is
// used, which with aliases is not where it is written.

/** A number, `true` or `false`, with the text that it was read from. */
export class Unquoted {
  constructor(
    readonly value: number | boolean,
    readonly source: string,
    readonly offset: number,
  ) {}
}

/** A pattern, like a key's label, is always text. Metadata can hold anything, and any other field has a type. */
export type Place = 'field' | 'pattern' | 'metadata';

export function placeWithin(parent: Place, name: string): Place {
  if (parent !== 'field') return parent;
  if (['when', 'unless', 'labels'].includes(name)) return 'pattern';
  return name === 'metadata' ? name : parent;
}

/** Why a value would not reach Weir as it was meant. `mayBeText` if its type is anyone's guess. */
export function faultOf({ value, source }: Unquoted, mayBeText: boolean): string | undefined {
  if (typeof value !== 'number') return undefined;
  if (!Number.isFinite(value)) return 'A number must be finite';
  if (/^[-+]?0\d/.test(source)) return `${source} would lose its leading zero. Put it in quotes`;
  if (/^[-+]?\d+$/.test(source) && !Number.isSafeInteger(value)) {
    return `${source} has too many digits to be kept exactly. Put it in quotes`;
  }
  if (mayBeText && source !== String(value)) {
    return `${source} is read as ${value}. Put it in quotes, or write ${value}`;
  }
  if (/^\d{1,3}\.\d00$/.test(source))
    return `${source} is read as ${value}. Write it without the dot`;
  return undefined;
}

const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)(?:t| +)(\d\d?)(:\d\d)(:\d\d(?:\.\d+)?)? *(?:(z|utc)|([+-])(\d\d?):?(\d\d)?)?$/i;

/** A time in one of YAML's forms, as ISO 8601. One without an offset is left for Weir to refuse. */
export function isoTime(text: string): string {
  const [, date, hour, minute, second = ':00', utc, sign, hours, minutes = '00'] =
    TIMESTAMP.exec(text) ?? [];
  if (!date) return text;
  const offset = sign ? `${sign}${hours!.padStart(2, '0')}:${minutes}` : utc ? 'Z' : '';
  return `${date}T${hour!.padStart(2, '0')}${minute}${second}${offset}`;
}
