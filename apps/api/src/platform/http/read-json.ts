import { type Checked, LONG_INTEGER_MESSAGE, quoteLongIntegers } from '@weir/contracts';
import { isUtf8 } from 'node:buffer';
import parse from 'secure-json-parse';

const faulty = (path: string, message: string): Checked<never> => ({ errors: [{ path, message }] });

/** A body's value, or why it has none. */
export function readJson(bytes: Buffer): Checked<unknown> {
  if (!isUtf8(bytes)) return faulty('', 'The body is not UTF-8 text');
  const json = bytes.toString();
  let data: unknown;
  try {
    data = parse(json, { protoAction: 'error', constructorAction: 'ignore' });
  } catch {
    return faulty('', 'The body is not valid JSON, or has a "__proto__" field');
  }
  // Every other number has a range, which its schema checks.
  const isInexact = json.includes('"metadata"') && quoteLongIntegers(json) !== json;
  return isInexact ? faulty('metadata', LONG_INTEGER_MESSAGE) : { data };
}
