import { Injectable } from '@nestjs/common';
import type { Labels, Priced } from '@weir/contracts';
import type { HoldReference } from '@weir/engine';
import {
  createCipheriv,
  createHmac,
  hash,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { Database } from '../platform/postgres/database';

/** All that is needed to settle a reservation, so that no store is asked whose it is. */
export interface Reservation {
  hold: HoldReference;
  tenantId: string;
  keyId: string | null;
  /** As the caller sent it. */
  cost: Record<string, number>;
  labels: Labels | undefined;
  pricing?: HoldPricing;
}

/** What a reservation was made under, if its tenant had a price list. */
export interface HoldPricing {
  /** The list's version, by `pricesName`. */
  list: string;
  priced?: Priced;
}

/** Version 2 has labels, and 3 prices. */
type Fields = [
  version: 1 | 2 | 3,
  holdId: string,
  tenantId: string,
  keyId: string | null,
  cost: Reservation['cost'],
  settleByMs: number,
  encryptedLabels?: string | null,
  pricing?: HoldPricing,
];

const PREFIX = 'res_';
const SIGNATURE_LENGTH = 22;
const IV_BYTES = 16;

/** A hold's id starts with the time at which it was made, so that new ones are stored together. */
export function newHold(madeAtMs: number, settleByMs: number): HoldReference {
  return { id: `${madeAtMs.toString(36)}.${randomBytes(9).toString('base64url')}`, settleByMs };
}

export function madeAtMsOf({ id }: HoldReference): number {
  return parseInt(id, 36);
}

/** A reservation's id describes it, signed. Its labels are encrypted, as ids end up in URLs and logs. */
@Injectable()
export class ReservationIds {
  private readonly labelsKey: Buffer;

  constructor(private readonly database: Database) {
    const { signingKey } = database.installation;
    this.labelsKey = Buffer.from(hkdfSync('sha256', signingKey, '', 'labels', 32));
  }

  write({ hold, tenantId, keyId, cost, labels, pricing }: Reservation): string {
    const fields: Fields = [1, hold.id, tenantId, keyId, cost, hold.settleByMs];
    if (labels && Object.keys(labels).length > 0) {
      // No two holds have one id, and a hold's labels never change.
      const iv = hash('sha256', hold.id, 'buffer').subarray(0, IV_BYTES);
      const encrypted = this.cipher(iv, Buffer.from(JSON.stringify(labels)));
      fields[0] = 2;
      fields[6] = Buffer.concat([iv, encrypted]).toString('base64url');
    }
    if (pricing) [fields[0], fields[7]] = [3, pricing];
    return this.signed(PREFIX + Buffer.from(JSON.stringify(fields)).toString('base64url'));
  }

  /** Undefined unless this installation wrote the id. */
  read(id: string): Reservation | undefined {
    const text = id.slice(0, -SIGNATURE_LENGTH);
    const [given, expected] = [Buffer.from(id), Buffer.from(this.signed(text))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    const json = Buffer.from(text.slice(PREFIX.length), 'base64url').toString();
    const fields = JSON.parse(json) as Fields;
    const [, holdId, tenantId, keyId, cost, settleByMs, encrypted, pricing] = fields;
    const labels = encrypted ? this.labelsIn(encrypted) : undefined;
    return { hold: { id: holdId, settleByMs }, tenantId, keyId, cost, labels, pricing };
  }

  private labelsIn(encrypted: string): Labels {
    const bytes = Buffer.from(encrypted, 'base64url');
    const json = this.cipher(bytes.subarray(0, IV_BYTES), bytes.subarray(IV_BYTES));
    return JSON.parse(json.toString()) as Labels;
  }

  /** Counter mode is its own inverse. The id's signature is what authenticates it. */
  private cipher(iv: Buffer, bytes: Buffer): Buffer {
    return createCipheriv('aes-256-ctr', this.labelsKey, iv).update(bytes);
  }

  private signed(text: string): string {
    const hmac = createHmac('sha256', this.database.installation.signingKey).update(text);
    return text + hmac.digest('base64url').slice(0, SIGNATURE_LENGTH);
  }
}
