// Outcomes as formats 1 and 2 packed them. Nothing here may follow a change to today's codecs.
import type { OwnerKind } from '@weir/contracts';
import type { Outcome, Reading, Term, Terms } from '@weir/engine';
import { unpack } from './earlier-shapes';

const STATUSES = [
  'done',
  'refused',
  'repeated',
  'too_many_holds',
  'too_many_records',
  'idempotency_conflict',
  'reservation_closed',
  'reservation_expired',
  'too_many_balances',
  'damaged',
] as const;
const EXCEEDED = 1;
const SKIPPED = 2;

export interface EarlierOutcome extends Omit<Outcome, 'status' | 'rest'> {
  status: (typeof STATUSES)[number];
}

interface OutcomeReader {
  readonly isAtEnd: boolean;
  next(keyTerms: Terms | undefined, tenantTerms: Terms): EarlierOutcome;
}

function readingsOf(
  keyTerms: Terms | undefined,
  tenantTerms: Terms,
  read: (owner: OwnerKind, term: Term) => Reading,
): Reading[] {
  const ofKey = keyTerms?.limits.map((term) => read('key', term)) ?? [];
  return [...ofKey, ...tenantTerms.limits.map((term) => read('tenant', term))];
}

/** Version 1 is bytes and doubles, and does not say what was charged. */
export class Version1Outcomes implements OutcomeReader {
  private position = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly atMs: number,
  ) {}

  get isAtEnd(): boolean {
    return this.position === this.bytes.length;
  }

  next(keyTerms: Terms | undefined, tenantTerms: Terms): EarlierOutcome {
    const status = STATUSES[this.byte()]!;
    const hasReadings = this.byte() > 0;
    const expiresAtMs = this.number();
    const readings = hasReadings ? readingsOf(keyTerms, tenantTerms, this.reading) : [];
    return { status, count: 1, atMs: this.atMs, readings, expiresAtMs };
  }

  private readonly reading = (owner: OwnerKind, term: Term): Reading => {
    const exceeded = this.byte() === EXCEEDED;
    const waitMs = this.number();
    const [first, second, third] = [this.number(), this.number(), this.number()];
    const reading = { owner, term, waitMs, exceeded, skipped: false, charged: 0 };
    if (term.kind !== 'bucket') {
      const balance = {
        used: first,
        held: second,
        granted: third,
        rolled: 0,
        endMs: this.number(),
      };
      return { ...reading, balance };
    }
    const { capacity, refill, intervalMs } = term;
    const balance = { level: first, fraction: second, atMs: third, capacity, refill, intervalMs };
    return { ...reading, balance };
  };

  private byte(): number {
    return this.bytes.readUInt8(this.position++);
  }

  private number(): number {
    this.position += 8;
    return this.bytes.readDoubleLE(this.position - 8);
  }
}

/** Version 2 is one list of numbers. */
export class Version2Outcomes implements OutcomeReader {
  private readonly numbers: number[];
  private position = 0;

  constructor(
    bytes: Buffer,
    private readonly atMs: number,
  ) {
    this.numbers = unpack(bytes);
  }

  get isAtEnd(): boolean {
    return this.position === this.numbers.length;
  }

  next(keyTerms: Terms | undefined, tenantTerms: Terms): EarlierOutcome {
    const status = STATUSES[this.number()]!;
    const count = Math.max(1, this.number());
    const hasReadings = this.number() > 0;
    const expiresAtMs = this.number();
    const readings = hasReadings ? readingsOf(keyTerms, tenantTerms, this.reading) : [];
    return { status, count, atMs: this.atMs, readings, expiresAtMs };
  }

  private readonly reading = (owner: OwnerKind, term: Term): Reading => {
    const [verdict, waitMs, charged] = [this.number(), this.number(), this.number()];
    const [first, second, third] = [this.number(), this.number(), this.number()];
    const [exceeded, skipped] = [verdict === EXCEEDED, verdict === SKIPPED];
    const reading = { owner, term, waitMs, exceeded, skipped, charged };
    if (term.kind !== 'bucket') {
      const endMs = this.number() + (term.kind === 'budget' ? term.endMs : 0);
      return {
        ...reading,
        balance: { used: first, held: second, granted: third, rolled: 0, endMs },
      };
    }
    const { capacity, refill, intervalMs } = term;
    const atMs = third + this.atMs;
    return {
      ...reading,
      balance: { level: first, fraction: second, atMs, capacity, refill, intervalMs },
    };
  };

  private number(): number {
    const number = this.numbers[this.position++];
    if (number === undefined) throw new Error('Its outcomes end too soon');
    return number;
  }
}
