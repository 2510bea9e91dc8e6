import type { OwnerKind, Priced } from '@weir/contracts';
import { Unpackr } from 'msgpackr/unpack';
import type { KeyRecord } from '../rules/call-record';
import { countOf, type Operation, type Outcome, type Reading, STATUSES } from '../rules/operation';
import type { Term, Terms } from '../rules/terms';
import { encodeTerms } from './terms-codec';

const EXCEEDED = 1;
const SKIPPED = 2;
const unpackr = new Unpackr({ int64AsType: 'number', mapsAsObjects: true });

export function unpack<Value>(bytes: Uint8Array): Value {
  return unpackr.unpack(bytes) as Value;
}

/** Reads, one after another, the outcomes that `writeOutcome` in in-play.lua wrote. */
export class OutcomeReader {
  private position = 0;

  constructor(
    private readonly numbers: number[],
    private readonly atMs: number,
  ) {}

  /** Whether exactly all the numbers have been read. */
  get isAtEnd(): boolean {
    return this.position === this.numbers.length;
  }

  /** All the runs of an operation. */
  of({ action, key, tenant }: Operation): Outcome {
    const first = this.next(key?.terms, tenant.terms);
    let left = countOf(action);
    for (let last = first; (left -= last.count) > 0;) {
      last = last.rest = this.next(key?.terms, tenant.terms);
    }
    return first;
  }

  next(keyTerms: Terms | undefined, tenantTerms: Terms): Outcome {
    const status = STATUSES[this.number()]!;
    const count = Math.max(1, this.number());
    const hasReadings = this.number() > 0;
    const expiresAtMs = this.number();
    const readings: Reading[] = [];
    if (hasReadings) {
      if (keyTerms) for (const term of keyTerms.limits) readings.push(this.reading('key', term));
      for (const term of tenantTerms.limits) readings.push(this.reading('tenant', term));
    }
    return { status, count, atMs: this.atMs, readings, expiresAtMs };
  }

  private reading(owner: OwnerKind, term: Term): Reading {
    const verdict = this.number();
    const waitMs = this.number();
    const charged = this.number();
    const balance =
      term.kind === 'bucket'
        ? {
            level: this.number(),
            fraction: this.number(),
            atMs: this.number() + this.atMs,
            capacity: term.capacity,
            refill: term.refill,
            intervalMs: term.intervalMs,
          }
        : {
            used: this.number(),
            held: this.number(),
            granted: this.number(),
            endMs: this.number() + (term.kind === 'budget' ? term.endMs : 0),
            rolled: term.kind === 'budget' && term.rollover ? this.number() : 0,
          };
    const [exceeded, skipped] = [verdict === EXCEEDED, verdict === SKIPPED];
    return { owner, term, balance, waitMs, exceeded, skipped, charged };
  }

  private number(): number {
    return this.numbers[this.position++]!;
  }
}

/** One run of an outcome, as the Lua writes it. */
export function numbersOf({ status, count, atMs, readings, expiresAtMs }: Outcome): number[] {
  const numbers = [STATUSES.indexOf(status), count, readings.length, expiresAtMs];
  for (const { term, balance, waitMs, exceeded, skipped, charged } of readings) {
    numbers.push(exceeded ? EXCEEDED : skipped ? SKIPPED : 0, waitMs, charged);
    if ('level' in balance) {
      numbers.push(balance.level, balance.fraction, balance.atMs - atMs);
    } else {
      const endMs = balance.endMs - (term.kind === 'budget' ? term.endMs : 0);
      numbers.push(balance.used, balance.held, balance.granted, endMs);
      if (term.kind === 'budget' && term.rollover) numbers.push(balance.rolled);
    }
  }
  return numbers;
}

/** The terms and the price that an outcome is decided by, which may have changed by the time of a repeat. */
export function memoOf({ key, tenant, priced }: Operation): string {
  const terms = `${key ? encodeTerms(key.terms).whole : null},${encodeTerms(tenant.terms).whole}`;
  return priced ? `[${terms},${JSON.stringify(priced)}]` : `[${terms}]`;
}

/** What a repeat is answered. */
export function repeatOf({
  atMs,
  memo,
  outcome,
  reservationId,
}: Pick<KeyRecord, 'atMs' | 'memo' | 'outcome' | 'reservationId'>): Outcome {
  const [keyTerms, tenantTerms, priced = null] = JSON.parse(memo) as [Terms | null, Terms, Priced?];
  const first = new OutcomeReader(outcome, atMs).next(keyTerms ?? undefined, tenantTerms);
  return { ...first, status: 'repeated', reservationId, priced };
}
