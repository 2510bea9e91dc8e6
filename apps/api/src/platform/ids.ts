import { hash, randomBytes, randomInt } from 'node:crypto';

let lastStamp = 0;

/** `prefix_` and 20 letters and digits. Ids sort by when they were made, which lists rely on. */
export function newId(prefix: string): string {
  lastStamp = Math.max(lastStamp + 1, Date.now() * 1000);
  const random = randomInt(36 ** 9)
    .toString(36)
    .padStart(9, '0');
  return `${prefix}_${lastStamp.toString(36).padStart(11, '0')}${random}`;
}

/** `prefix_` and 256 random bits. */
export function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}

/** In lower-case hex: the only form in which a secret is stored. */
export function sha256(secret: string): string {
  return hash('sha256', secret);
}
