import { MAX_SECRET_LENGTH } from '@weir/contracts';
import { hintOf } from '../../access/secret-hint';
import { sha256 } from '../../platform/ids';
import { type Cells, valueOf } from './cells';
import { COLUMNS } from './columns';
import { CellFault } from './faults';

const MIN_SECRET_LENGTH = 8;

export const MURMUR_REFUSAL =
  'this looks like a murmur hash, as Tyk stores by default, which is too weak to authenticate ' +
  'with; import the secrets or their SHA-256';

/** Of 32, 64 or 128 bits. */
export function isMurmurHash(text: string): boolean {
  return /^(?:[0-9a-f]{8}|[0-9a-f]{16}|[0-9a-f]{32})$/i.test(text);
}

function secretFault(secret: string): string | undefined {
  if (/^\d[.,]\d+E\+\d+$/i.test(secret)) {
    return 'a spreadsheet has turned the key into a number; export it again with the column as text';
  }
  if (/\*{3}|\.{3}|[…•]/.test(secret)) return 'the key is masked; export whole secrets or hashes';
  if (secret.length < MIN_SECRET_LENGTH || secret.length > MAX_SECRET_LENGTH) {
    return `the key must have ${MIN_SECRET_LENGTH} to ${MAX_SECRET_LENGTH} characters`;
  }
  if (/[^!-~]/.test(secret)) return 'the key must be visible ASCII, without spaces';
  return undefined;
}

function hexOf(hash: string): string {
  if (/^[0-9a-f]{64}$/i.test(hash)) return hash.toLowerCase();
  if (/^[\w+/-]{43}=?$/.test(hash)) return Buffer.from(hash, 'base64').toString('hex');
  throw new CellFault(
    'sha256',
    isMurmurHash(hash) ? MURMUR_REFUSAL : 'the hash must be a SHA-256, in hex or base64',
  );
}

function textOf(cells: Cells, field: 'key' | 'sha256'): string | undefined {
  const column = COLUMNS[field].find((name) => cells.has(name));
  const value = column && valueOf(cells, column);
  if (value === undefined || typeof value === 'string') return value;
  throw new CellFault(field, `"${column}" must be text`);
}

export function readSecret(cells: Cells): { sha256: string; hint: string } {
  const secret = textOf(cells, 'key');
  const hash = textOf(cells, 'sha256');
  if (secret === undefined) {
    if (hash === undefined) throw new CellFault('key', 'it has neither a key nor a sha256');
    const hex = hexOf(hash);
    return { sha256: hex, hint: `sha256:${hex.slice(0, 8)}` };
  }
  const fault = secretFault(secret);
  if (fault) throw new CellFault('key', fault);
  if (hash !== undefined && hexOf(hash) !== sha256(secret)) {
    throw new CellFault('sha256', 'the hash is not that of the key; give one of the two');
  }
  return { sha256: sha256(secret), hint: hintOf(secret) };
}
