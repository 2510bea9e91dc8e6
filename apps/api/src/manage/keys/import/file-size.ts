import { MAX_IMPORT_ROWS } from '@weir/contracts';
import { FileFault } from './faults';

/** Far above any real file of keys, and far below what would keep a parser busy for minutes. */
const CEILINGS = [
  { characters: '{[', max: 2_000_000, what: 'opening brackets' },
  { characters: ',;\t|', max: 10_000_000, what: 'separators' },
  { characters: '\n', max: 4_000_000, what: 'lines' },
  { characters: '\r', max: 4_000_000, what: 'lines' },
];

/** A parser's time and memory follow the number of values, which a file's size does not bound well. */
export function refuseTooManyValues(bytes: Uint8Array): void {
  const counts = new Uint32Array(256);
  for (let at = 0; at < bytes.length; at++) counts[bytes[at]!]!++;
  for (const { characters, max, what } of CEILINGS) {
    const count = [...Buffer.from(characters)].reduce((sum, byte) => sum + counts[byte]!, 0);
    if (count > max) throw new FileFault(`The file has more than ${max} ${what}. Split it`);
  }
}

export function refuseTooManyRows(count: number): void {
  if (count > MAX_IMPORT_ROWS) {
    throw new FileFault(`The file has more than ${MAX_IMPORT_ROWS} keys. Split it`);
  }
}
