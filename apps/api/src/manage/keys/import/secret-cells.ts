import { MAX_SECRET_LENGTH } from '@weir/contracts';
import { hintOf } from '../../../access/secret-hint';
import { sha256 } from '../../../platform/ids';
import { agreed, type Cell, type Cells } from './cells';
import { COLUMNS } from './columns';
import { CellFault } from './faults';

const MIN_SECRET_LENGTH = 8;
const HASH_OF_NOTHING = sha256('');

export const MURMUR_REFUSAL =
  'this looks like a murmur hash, as Tyk stores by default, which is too weak to authenticate ' +
  'with; import the secrets or their SHA-256';

/** Of 32, 64 or 128 bits. */
export function isMurmurHash(text: string): boolean {
  return /^(?:[0-9a-f]{8}|[0-9a-f]{16}|[0-9a-f]{32})$/i.test(text);
}

const AS_TEXT = 'export it again with the column as text';
const OR_HASH = 'if the secret really is so, give its SHA-256 instead';

/** What is found in a column of secrets, and is not one that a client holds. */
const NOT_SECRETS: [shape: RegExp, cause: string][] = [
  [
    // Spreadsheets keep 15 digits of a number, and pad it with zeros.
    /^(?:\d(?:[.,]\d+)?E\+\d+|\d+[.,]0+|\d{1,3}(?:[,.]\d{3}){2,}|\d{15}0{3,})$/i,
    `a spreadsheet has turned the key into a number; ${AS_TEXT}`,
  ],
  [/^\d{1,4}([-/.])\d\d?\1\d{1,4}$/, `the key is a date; check the columns, or ${AS_TEXT}`],
  [
    /\*{3}|\.{3}|[…•]|^(?:[a-z]+[-_])*x{8,}|^[[<(]?(?:redacted|hidden|filtered|masked|undefined)[\]>)]?$/i,
    'the key is masked; export whole secrets or hashes',
  ],
  [/^'[^']*$/, `the key starts with ', a spreadsheet's mark for text; remove it, or ${OR_HASH}`],
  [/^[=b]?(["'`]).*\1$/, `the key is wrapped in quotes; remove them, or ${OR_HASH}`],
  [/^\\x[0-9a-f]+$/i, 'the key is binary data in hex; export it as text, or as "sha256" if a hash'],
  [/^sha-?256[:$]/i, 'the key is a hash; name its column "sha256"'],
  [
    /^(?:\$(?:2[abxy]|argon2\w+|scrypt|pbkdf2[\w-]*|[156])\$|pbkdf2_\w+\$)/,
    'the key is a salted hash, which cannot be looked up; import the secrets or their SHA-256',
  ],
  [/^(?:\{vault:.*\}|\$\{.*\}|\{\{.*\}\})$/, 'the key refers to a secret that is kept elsewhere'],
];

function secretFault(secret: string): string | undefined {
  const [, cause] = NOT_SECRETS.find(([shape]) => shape.test(secret)) ?? [];
  if (cause) return cause;
  if (secret.length < MIN_SECRET_LENGTH || secret.length > MAX_SECRET_LENGTH) {
    return `the key must have ${MIN_SECRET_LENGTH} to ${MAX_SECRET_LENGTH} characters`;
  }
  if (/[^!-~]/.test(secret)) return 'the key must be visible ASCII, without spaces';
  return undefined;
}

/** Postgres prints binary columns after `\x`, and MySQL and SQL Server after `0x`. */
function hexOf(hash: string): string {
  const hex = /^(?:\\x|0x|sha256:)?([0-9a-f]{64})$/i.exec(hash)?.[1];
  if (hex) return hex.toLowerCase();
  // 32 bytes leave the last of 43 characters only four bits.
  if (/^[\w+/-]{42}[AEIMQUYcgkosw048]=?$/.test(hash)) {
    return Buffer.from(hash, 'base64').toString('hex');
  }
  throw new CellFault(
    'sha256',
    isMurmurHash(hash) ? MURMUR_REFUSAL : 'the hash must be a SHA-256, in hex or base64',
  );
}

function textOf([column, value]: Cell): string {
  if (typeof value === 'string') return value;
  throw new CellFault(column, `"${column}" must be text`);
}

export function readSecret(cells: Cells): { sha256: string; hint: string } {
  const secret = agreed(cells, COLUMNS.key, textOf);
  const hash = agreed(cells, COLUMNS.sha256, textOf);
  if (secret === undefined) {
    if (hash === undefined) throw new CellFault('key', 'it has neither a key nor a sha256');
    const hex = hexOf(hash);
    if (hex === HASH_OF_NOTHING) throw new CellFault('sha256', 'the hash is that of an empty key');
    return { sha256: hex, hint: `sha256:${hex.slice(0, 8)}` };
  }
  const fault = secretFault(secret);
  if (fault) throw new CellFault('key', fault);
  if (hash !== undefined && hexOf(hash) !== sha256(secret)) {
    throw new CellFault('sha256', 'the hash is not that of the key; give one of the two');
  }
  return { sha256: sha256(secret), hint: hintOf(secret) };
}
