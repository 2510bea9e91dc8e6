// An outcome is a list of numbers: a head, then a reading of each balance. Each has a short form
// for the usual case, as Redis pays for every number.
//
//             usual                     in full
//   head      -1: done, one call        status, count, readings, expiresAtMs
//   reading   charged, ...              -1 - verdict, waitMs, charged, ...
//   bucket    level, fraction           level, fraction, atMs less the batch's
//   tally     used                      used, held, granted, endMs less the term's, rolled
import type { OwnerKind, Priced } from '@weir/contracts';
import { Unpackr } from 'msgpackr/unpack';
import type { KeyRecord } from '../rules/call-record';
import { countOf, type Operation, type Outcome, type Reading, STATUSES } from '../rules/operation';
import type { Term, Terms } from '../rules/terms';
import { encodeTerms } from './terms-codec';

const USUAL_HEAD = -1;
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
    const first = this.number();
    const isUsual = first === USUAL_HEAD;
    const status = isUsual ? 'done' : STATUSES[first]!;
    const count = isUsual ? 1 : Math.max(1, this.number());
    const hasReadings = isUsual || this.number() > 0;
    const expiresAtMs = isUsual ? 0 : this.number();
    const readings: Reading[] = [];
    if (hasReadings) {
      if (keyTerms) for (const term of keyTerms.limits) readings.push(this.reading('key', term));
      for (const term of tenantTerms.limits) readings.push(this.reading('tenant', term));
    }
    return { status, count, atMs: this.atMs, readings, expiresAtMs };
  }

  private reading(owner: OwnerKind, term: Term): Reading {
    const first = this.number();
    const isFull = first < 0;
    const verdict = isFull ? -1 - first : 0;
    const waitMs = this.numberIf(isFull);
    const charged = isFull ? this.number() : first;
    const balance =
      term.kind === 'bucket'
        ? {
            level: this.number(),
            fraction: this.number(),
            atMs: this.numberIf(isFull) + this.atMs,
            capacity: term.capacity,
            refill: term.refill,
            intervalMs: term.intervalMs,
          }
        : {
            used: this.number(),
            held: this.numberIf(isFull),
            granted: this.numberIf(isFull),
            endMs: this.numberIf(isFull) + (term.kind === 'budget' ? term.endMs : 0),
            rolled: this.numberIf(isFull),
          };
    const [exceeded, skipped] = [verdict === EXCEEDED, verdict === SKIPPED];
    return { owner, term, balance, waitMs, exceeded, skipped, charged };
  }

  private numberIf(isWritten: boolean): number {
    return isWritten ? this.number() : 0;
  }

  private number(): number {
    return this.numbers[this.position++]!;
  }
}

function numbersOfReading(reading: Reading, atMs: number): number[] {
  const { term, balance, waitMs, exceeded, skipped, charged } = reading;
  const verdict = exceeded ? EXCEEDED : skipped ? SKIPPED : 0;
  const budget = term.kind === 'budget' ? term : undefined;
  const [always, mostlyZero] =
    'level' in balance
      ? [[balance.level, balance.fraction], [balance.atMs - atMs]]
      : [
          [balance.used],
          [
            balance.held,
            balance.granted,
            balance.endMs - (budget?.endMs ?? 0),
            budget?.rollover ? balance.rolled : 0,
          ],
        ];
  const isUsual = verdict === 0 && waitMs === 0 && charged >= 0 && !mostlyZero.some(Boolean);
  return isUsual ? [charged, ...always] : [-1 - verdict, waitMs, charged, ...always, ...mostlyZero];
}

/** One run of an outcome, as the Lua writes it. */
export function numbersOf({ status, count, atMs, readings, expiresAtMs }: Outcome): number[] {
  const isUsual = status === 'done' && count === 1 && expiresAtMs === 0 && readings.length > 0;
  const head = isUsual
    ? [USUAL_HEAD]
    : [STATUSES.indexOf(status), count, readings.length, expiresAtMs];
  return head.concat(...readings.map((reading) => numbersOfReading(reading, atMs)));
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
