import ipaddr from 'ipaddr.js';
import {
  balanceValue,
  isAmbiguousPath,
  isTooLong,
  MAX_LABEL_LENGTH,
  normaliseLabel,
  readingsOf,
  withoutDots,
} from './label-values';

const LITERAL_STAR = '[*]';
/** A star that is not in brackets. */
const WILDCARD = /(?<!\[)\*|\*(?!\])/;
const LOOKS_LIKE_RANGE = /^[\da-f.:]+\/\d+$/i;
const LOOKS_LIKE_ADDRESS = /^(?:[\d*]+\.[\d.*\s/:-]*|[\da-f*]*:[\da-f*]*:?[\da-f.:*\s/-]*)$/i;
/** What a star may have to stand for to complete an address. */
const ADDRESS_PARTS = ['', '1', '.1', '1.1', '.1.1', '1.1.1', '.1.1.1'].concat(
  ['', ':', '::', '1::', ':1::'].map((groups) => `${groups}/64`),
);

type Range = [network: ipaddr.IPv4 | ipaddr.IPv6, bits: number];

/** The text before, between and after a pattern's wildcards. */
export function piecesOf(pattern: string): string[] {
  return pattern.split(WILDCARD).map((piece) => piece.replaceAll(LITERAL_STAR, '*'));
}

function addressOf(value: string): Range[0] | undefined {
  // ipaddr.js says no by throwing and catching, which is slow.
  if (!value.includes(':') && ipaddr.IPv4.isValidFourPartDecimal(value))
    return ipaddr.IPv4.parse(value);
  const text = value.replace(/\/64$/, '');
  try {
    return text.includes(':') ? ipaddr.IPv6.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function rangeOf(name: string, pattern: string): Range | undefined {
  if (name !== 'ip' || !LOOKS_LIKE_RANGE.test(pattern)) return undefined;
  const [text, bits] = pattern.split('/');
  const address = addressOf(text!);
  const maxBits = address?.kind() === 'ipv4' ? 32 : 128;
  return address && Number(bits) <= maxBits ? [address, Number(bits)] : undefined;
}

export function normalisePattern(name: string, pattern: string): string {
  if (name === 'path') return withoutDots(normaliseLabel(name, pattern));
  const range = rangeOf(name, pattern);
  if (!range) return normaliseLabel(name, pattern);
  const family = range[0].kind() === 'ipv4' ? ipaddr.IPv4 : ipaddr.IPv6;
  return `${family.networkAddressFromCIDR(pattern).toString()}/${range[1]}`;
}

/** A value that a normalised pattern matches: for `ip` an address, if it can match one. */
export function valueMatching(name: string, pattern: string): string {
  const range = rangeOf(name, pattern);
  if (range) return normaliseLabel(name, range[0].toString());
  const pieces = piecesOf(pattern);
  const isAddress = (value: string): boolean =>
    addressOf(value) !== undefined && normaliseLabel(name, value) === value;
  const completions = ['1', ''].flatMap((filler) =>
    ADDRESS_PARTS.map((part) => pieces.slice(0, -1).join(filler) + part + pieces.at(-1)!),
  );
  const address = name === 'ip' && pieces.length > 1 && completions.find(isAddress);
  return address || pieces.join('*');
}

function addressFault(pattern: string): string | undefined {
  const [network, bits = 0] = rangeOf('ip', pattern) ?? [];
  if (network?.kind() === 'ipv6' && /^64:ff9b::\/|^::ffff:/.test(pattern)) {
    return `${pattern} holds IPv4 clients, which count as their IPv4 address. Give that range`;
  }
  if (network?.kind() === 'ipv6' && bits > 64) {
    return `${pattern} can never match, as an IPv6 client counts as its /64. Give a /64 or wider`;
  }
  if (!LOOKS_LIKE_ADDRESS.test(pattern) || addressOf(valueMatching('ip', pattern))) {
    return undefined;
  }
  return `${pattern} can never match an address. Give an address, or a range such as 203.0.113.0/24 or 2001:db8::/32`;
}

/** Why a pattern, as it was given, cannot do what it seems to. */
export function patternFault(name: string, given: string): string | undefined {
  const pattern = normalisePattern(name, given);
  if (isTooLong(piecesOf(pattern).join(''))) {
    return `Must not exceed ${MAX_LABEL_LENGTH} characters`;
  }
  if (name === 'path' && /[?#].*\*/s.test(given)) {
    return `${given} can never match, as a path has no query`;
  }
  return name === 'ip' ? addressFault(pattern) : undefined;
}

/** Takes each piece at its first place, which is never wrong, and so never goes back. */
function hasPieces(value: string, pieces: string[]): boolean {
  if (!value.startsWith(pieces[0]!)) return false;
  let from = pieces[0]!.length;
  for (let index = 1; index < pieces.length - 1; index++) {
    const found = value.indexOf(pieces[index]!, from);
    if (found < 0) return false;
    from = found + pieces[index]!.length;
  }
  const last = pieces.at(-1)!;
  return value.length - last.length >= from && value.endsWith(last);
}

/** Remembers the last answer, as one call's value meets many patterns. */
function rememberingLast<Answer>(find: (value: string) => Answer): (value: string) => Answer {
  let last: { value: string; answer: Answer } | undefined;
  return (value) => (last?.value === value ? last : (last = { value, answer: find(value) })).answer;
}

const addressInValue = rememberingLast(addressOf);
const readingsOfValue = rememberingLast(readingsOf);

const BITS_OF_BYTE = Array.from({ length: 256 }, (_, byte) => byte.toString(2).padStart(8, '0'));

function bitsOf(address: Range[0]): string {
  return (
    address.kind() +
    address
      .toByteArray()
      .map((byte) => BITS_OF_BYTE[byte])
      .join('')
  );
}

/** An address as text that starts with the `rangeBits` of each range that holds it; else ''. */
export const addressBits = rememberingLast((value) => {
  const address = addressOf(value);
  return address ? bitsOf(address) : '';
});

/** Undefined unless the pattern is a range of addresses. */
export function rangeBits(name: string, pattern: string): string | undefined {
  const range = rangeOf(name, pattern);
  return range && bitsOf(range[0]).slice(0, range[0].kind().length + range[1]);
}

/** Whether one of `patterns` matches all that `pattern` does. */
export function coversPattern(name: string, patterns: string[], pattern: string): boolean {
  const bits = rangeBits(name, pattern);
  if (bits !== undefined) {
    return patterns.some((wide) => wide === '*' || bits.startsWith(rangeBits(name, wide) ?? '-'));
  }
  // No pattern holds a NUL, so only a wildcard can match one.
  const values = [piecesOf(pattern).join('\0')];
  if (name === 'path' && /.\/\*$/s.test(pattern)) values.push(values[0]!.slice(0, -2));
  return values.every(matcherOf(name, patterns));
}

export type Matcher = (value: string) => boolean;

/** Takes a path as it is spelled, with no other reading. */
export function matcherOf(name: string, patterns: string[]): Matcher {
  const values = new Set<string>();
  const others: Matcher[] = [];
  for (const pattern of patterns) {
    const range = rangeOf(name, pattern);
    const pieces = piecesOf(pattern);
    if (range) {
      others.push((value) => {
        const address = addressInValue(value);
        return address?.kind() === range[0].kind() && address.match(range);
      });
    } else if (pieces.length === 1) {
      values.add(pieces[0]!);
    } else {
      // A path has no trailing slash, so `/api/*` also takes `/api/`, which has become `/api`.
      const end = name === 'path' && pieces.at(-1) === '' ? '/' : '';
      others.push((value) => hasPieces(value + end, pieces));
    }
  }
  return (value) => values.has(value) || others.some((matches) => matches(value));
}

/**
 * Which readings of an ambiguous path must match. What limits a call takes `any` and what exempts
 * it `every`, so that no spelling is a way out. What goes with a balance takes that `balance`'s.
 */
export type Readings = 'any' | 'every' | 'balance';

const matchers = new WeakMap<string[], { all: Matcher; ambiguous: Matcher }>();

/** Whether a normalised value matches one of a label's normalised patterns, which must not change. */
export function matchesAny(
  name: string,
  patterns: string[],
  value: string,
  readings: Readings,
): boolean {
  let matcher = matchers.get(patterns);
  if (!matcher) {
    const ambiguous = matcherOf(name, name === 'path' ? patterns.filter(isAmbiguousPath) : []);
    matchers.set(patterns, (matcher = { all: matcherOf(name, patterns), ambiguous }));
  }
  if (name !== 'path' || !isAmbiguousPath(value)) return matcher.all(value);

  const paths = readingsOfValue(value);
  if (readings === 'any') return paths.some(matcher.all);
  // A pattern that is itself ambiguous asks for the literal reading.
  if (matcher.ambiguous(paths[0]!)) return true;
  return readings === 'every' ? paths.every(matcher.all) : matcher.all(balanceValue(name, value));
}

/** The one value that a normalised pattern matches, if there is only one. */
export function onlyValueOf(name: string, pattern: string): string | undefined {
  const pieces = piecesOf(pattern);
  return pieces.length === 1 && !rangeOf(name, pattern) ? pieces[0] : undefined;
}

const rangesOfPatterns = new WeakMap<string[], string[]>();

/** The answer is true only for patterns that match the balance of every value that `pattern` does. */
export function takesAllOf(name: string, pattern: string): (patterns: string[]) => boolean {
  const isAmbiguous = name === 'path' && isAmbiguousPath(pattern);
  const bits = rangeBits(name, pattern);
  // No pattern has a lone surrogate, so only a wildcard can take one.
  const value = piecesOf(pattern).join('\ud800');
  return (patterns) => {
    if (patterns.includes(pattern) || patterns.includes('*')) return true;
    if (isAmbiguous) return false;
    if (bits === undefined) return matchesAny(name, patterns, value, 'balance');
    let ranges = rangesOfPatterns.get(patterns);
    if (!ranges) {
      ranges = patterns.flatMap((other) => rangeBits(name, other) ?? []);
      rangesOfPatterns.set(patterns, ranges);
    }
    return ranges.some((wider) => bits.startsWith(wider));
  };
}
