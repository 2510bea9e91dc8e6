import { randomBytes, scrypt, type ScryptOptions, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';

const derive = promisify<string, string, number, ScryptOptions, Buffer>(scrypt);

const COST = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;

/** Normalised, since keyboards differ in how they compose an accented letter. */
function keyOf(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  const maxmem = 256 * cost.N * cost.r;
  return derive(password.normalize('NFKC'), salt, KEY_BYTES, { ...cost, maxmem });
}

function encode(salt: string, key: Buffer): string {
  return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('hex')].join(':');
}

/** The hash carries its own cost, so the cost can rise without locking anyone out. */
export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('hex');
  return encode(salt, await keyOf(password, salt, COST));
}

const MATCHES_NOTHING = encode('salt', randomBytes(KEY_BYTES));

/** Takes as long without a hash as with one, so timing does not tell who has an account. */
export async function passwordMatches(password: string, hash?: string | null): Promise<boolean> {
  const [, N, r, p, salt, key] = (hash ?? MATCHES_NOTHING).split(':');
  const given = await keyOf(password, salt!, { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(given, Buffer.from(key!, 'hex'));
}
