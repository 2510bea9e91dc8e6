// The JSON that formats 1 and 2 stored in Redis. It is passed on as today's terms and actions, so
// when those change, the compiler shows where it needs converting. These types never change.
import type { DecisionCode } from '@weir/contracts';
import { Unpackr } from 'msgpackr/unpack';

interface EarlierLimit {
  name: string;
  meter: string;
  mode: 'enforce' | 'shadow';
  whenUnnamed: 'require' | 'skip';
  per?: string[];
  balanceId: string;
  startMs: number;
  endMs: number;
  followers?: number;
  isGrant?: true;
}

type EarlierFigures =
  | { kind: 'bucket'; capacity: number; refill: number; intervalMs: number }
  | { kind: 'concurrency'; max: number }
  | {
      kind: 'budget';
      amount: number;
      period: 'hour' | 'day' | 'week' | 'month' | 'lifetime';
      overflowTo?: string;
      trialOf?: string;
    };

export interface EarlierTerms {
  planId: string;
  planVersion: number;
  startMs: number;
  endMs: number;
  limits: (EarlierLimit & EarlierFigures)[];
}

export interface EarlierIdempotency {
  /** Its name, of which today's id is a digest. */
  id: string;
  fingerprint: string;
  keepMs: number;
}

interface OnHold {
  hold: { id: string; settleByMs: number };
}

export type EarlierAction =
  | { verb: 'check'; count?: number; maxWaitMs?: number; idempotency?: EarlierIdempotency }
  | { verb: 'charge'; idempotency?: EarlierIdempotency }
  | (OnHold & {
      verb: 'reserve';
      ttlMs: number;
      reservationId?: string;
      idempotency?: EarlierIdempotency;
    })
  | (OnHold & { verb: 'settle'; reserved: Record<string, number>; fingerprint: string })
  | (OnHold & { verb: 'release'; reserved: Record<string, number> })
  | (OnHold & { verb: 'extend'; ttlMs: number })
  | { verb: 'refuse'; code: DecisionCode; count: number }
  | { verb: 'read'; everyLimit: boolean };

const unpackr = new Unpackr({ int64AsType: 'number', mapsAsObjects: true });

/** Reads what Lua's cmsgpack wrote. */
export function unpack<Value>(bytes: Uint8Array): Value {
  return unpackr.unpack(bytes) as Value;
}
