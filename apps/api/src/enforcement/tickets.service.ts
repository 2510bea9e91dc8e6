import { Injectable } from '@nestjs/common';
import { createHmac, timingSafeEqual } from 'node:crypto';
import { Database } from '../platform/database';

/** All that is needed to settle a reservation after Redis has lost it. */
export interface Ticket {
  holdId: string;
  tenantId: string;
  keyId: string | null;
  cost: Record<string, number>;
  settleByMs: number;
}

type Fields = [
  version: 1,
  holdId: string,
  tenantId: string,
  keyId: string | null,
  cost: Ticket['cost'],
  settleByMs: number,
];

const PREFIX = 'res_';
const SIGNATURE_LENGTH = 22;

/** A reservation's id is its ticket, signed. */
@Injectable()
export class Tickets {
  constructor(private readonly database: Database) {}

  write({ holdId, tenantId, keyId, cost, settleByMs }: Ticket): string {
    const fields: Fields = [1, holdId, tenantId, keyId, cost, settleByMs];
    return this.signed(PREFIX + Buffer.from(JSON.stringify(fields)).toString('base64url'));
  }

  /** Undefined unless this installation wrote the id. */
  read(id: string): Ticket | undefined {
    const text = id.slice(0, -SIGNATURE_LENGTH);
    const [given, expected] = [Buffer.from(id), Buffer.from(this.signed(text))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    const json = Buffer.from(text.slice(PREFIX.length), 'base64url').toString();
    const [, holdId, tenantId, keyId, cost, settleByMs] = JSON.parse(json) as Fields;
    return { holdId, tenantId, keyId, cost, settleByMs };
  }

  private signed(text: string): string {
    const hmac = createHmac('sha256', this.database.installation.signingKey).update(text);
    return text + hmac.digest('base64url').slice(0, SIGNATURE_LENGTH);
  }
}
