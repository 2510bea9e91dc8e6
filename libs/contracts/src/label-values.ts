import ipaddr from 'ipaddr.js';

export const MAX_LABEL_LENGTH = 256;

/** `[2001:db8::1]:443` and `203.0.113.9:443`, whose address is the first group that matched. */
const WITH_PORT = /^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/;
/** NAT64's well-known prefix, which an IPv4 client's address follows. */
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
/** Here each network chooses where that address stands, so only the whole tells clients apart. */
const LOCAL_NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b:1::/48');
/** Escapes of one ASCII character, runs of other escapes, and a percent sign that starts none. */
const ESCAPES = /%[0-7][\da-f]|(?:%[89a-f][\da-f])+|%/gi;
/** Escapes that are UTF-8, with T for a trailing byte. Catching each that is not would take seconds. */
const WHOLE_CHARACTERS = new RegExp(
  '^(?:%(?:[0-7].|(?:c[2-9a-f]|d.)T|(?:e0%[ab].|ed%[89].|e[1-9a-cef]T)T|(?:f0%[9ab].|f4%8.|f[1-3]T)TT))+$'.replaceAll(
    'T',
    '%[89ab].',
  ),
  'i',
);
/** What would mean something else in a path if it were not escaped. */
const NEEDS_ESCAPE = /[%/?#\p{Cc}]/u;
/** What ends a segment or a path for some backends, and is plain text for others. */
const AMBIGUOUS = /%2f|[;\\]/;

function normaliseIp(value: string): string {
  const [, bracketed, dotted] = WITH_PORT.exec(value) ?? [];
  const text = bracketed ?? dotted ?? value.replace(/\/64$/, '');
  if (ipaddr.IPv4.isValidFourPartDecimal(text)) return value.endsWith('/64') ? value : text;
  if (!text.includes(':') || !ipaddr.IPv6.isValid(text)) return value;

  const address = new ipaddr.IPv6(ipaddr.IPv6.parse(text).parts);
  const isNetwork = value.endsWith('/64');
  if (address.isIPv4MappedAddress() || (!isNetwork && address.match(NAT64))) {
    return address.toByteArray().slice(-4).join('.');
  }
  if (!isNetwork && address.match(LOCAL_NAT64)) return address.toRFC5952String();
  const network = new ipaddr.IPv6([...address.parts.slice(0, 4), 0, 0, 0, 0]);
  return `${network.toRFC5952String()}/64`;
}

function unescaped(escapes: string): string {
  if (escapes === '%') return '%25';
  if (!WHOLE_CHARACTERS.test(escapes)) return escapes;
  const text = decodeURIComponent(escapes);
  return NEEDS_ESCAPE.test(text) ? escapes : text;
}

export function isAmbiguousPath(path: string): boolean {
  return AMBIGUOUS.test(path);
}

/** With no empty or dot segment, except each `..` after a segment that `stays`. */
export function withoutDots(path: string, stays?: (segment: string) => boolean): string {
  const segments: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '..' && !stays?.(segments.at(-1) ?? '')) segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return (path.startsWith('/') ? '/' : '') + segments.join('/') || '/';
}

function normalisePath(value: string): string {
  const path = value.split(/[?#]/, 1)[0]!.replace(ESCAPES, unescaped).toLowerCase();
  // How far a `..` climbs from an ambiguous segment depends on the reading.
  return withoutDots(path, (segment) => segment === '..' || isAmbiguousPath(segment));
}

/** A value in the one form that is compared, stored and reported. Only `ip` and `path` change. */
export function normaliseLabel(name: string, value: string): string {
  if (name === 'ip') return normaliseIp(value);
  return name === 'path' ? normalisePath(value) : value;
}

const withoutParameters = (path: string): string => path.replace(/;[^/]*/g, '');
const upToSemicolon = (path: string): string => path.split(';', 1)[0]!;
const splitAtBackslashes = (path: string): string => path.replaceAll('\\', '/');
const splitAtEscapes = (path: string): string => path.replaceAll('%2f', '/');

/** What a backend may do to a path before it routes. Each takes some of these steps. */
const STEPS = [
  upToSemicolon,
  withoutParameters,
  splitAtBackslashes,
  splitAtEscapes,
  withoutParameters,
];

/** Every path that a backend may take a normalised one for. The literal reading is first. */
export function readingsOf(path: string): string[] {
  let readings = [path];
  if (!isAmbiguousPath(path)) return readings;
  for (const step of STEPS) readings = [...new Set([...readings, ...readings.map(step)])];
  return [...new Set(readings.map((reading) => withoutDots(reading)))];
}

export function isTooLong(value: string): boolean {
  if (value.length <= MAX_LABEL_LENGTH) return false;
  return value.length > 2 * MAX_LABEL_LENGTH || [...value].length > MAX_LABEL_LENGTH;
}

/** What chooses a balance: one value for all spellings of a path, and no longer than a label. */
export function balanceValue(name: string, value: string): string {
  const plain =
    name === 'path' && isAmbiguousPath(value)
      ? withoutDots(splitAtEscapes(splitAtBackslashes(withoutParameters(value))))
      : value;
  return isTooLong(plain) ? [...plain].slice(0, MAX_LABEL_LENGTH).join('') : plain;
}
