import type { OwnerKind } from '@weir/contracts';
import { type Outcome, type Reading, STATUSES } from '../rules/operation';
import type { Term, Terms } from '../rules/terms';
import { type Memo, termsOf, type WireBatch } from './batch-codec';

/** Reads, one after another, the outcomes that `writeOutcome` in limits.lua wrote. */
export class OutcomeReader {
  position = 0;
  private readonly view: DataView;

  constructor(
    bytes: Buffer,
    private readonly atMs: number,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  next(keyTerms: Terms | undefined, tenantTerms: Terms): Outcome {
    const status = STATUSES[this.byte()]!;
    const hasReadings = this.byte() > 0;
    const expiresAtMs = this.number();
    const readings: Reading[] = [];
    if (hasReadings) {
      if (keyTerms) for (const term of keyTerms.limits) readings.push(this.reading('key', term));
      for (const term of tenantTerms.limits) readings.push(this.reading('tenant', term));
    }
    return { status, atMs: this.atMs, readings, expiresAtMs };
  }

  private reading(owner: OwnerKind, term: Term): Reading {
    const exceeded = this.byte() === 1;
    const waitMs = this.number();
    const balance =
      term.kind === 'bucket'
        ? {
            level: this.number(),
            fraction: this.number(),
            atMs: this.number(),
            capacity: term.capacity,
            refill: term.refill,
            intervalMs: term.intervalMs,
          }
        : {
            used: this.number(),
            held: this.number(),
            granted: this.number(),
            endMs: this.number(),
          };
    return { owner, term, balance, waitMs, exceeded };
  }

  private byte(): number {
    return this.view.getUint8(this.position++);
  }

  private number(): number {
    this.position += 8;
    return this.view.getFloat64(this.position - 8, true);
  }
}

/** The first outcome of an operation that was a repeat; `reference` counts from 1. */
export type Repeat = [
  reference: number,
  atMs: number,
  memo: Buffer,
  outcome: Buffer,
  ticket?: Buffer,
];

export function outcomesOf(
  batch: WireBatch,
  bytes: Buffer,
  atMs: number,
  repeats: Repeat[],
): Outcome[] {
  const reader = new OutcomeReader(bytes, atMs);
  const outcomes = batch.tenants.map((tenant, index) =>
    reader.next(termsOf(batch, batch.keys[index]!), termsOf(batch, tenant)!),
  );
  for (const [reference, firstAtMs, memo, packed, ticket] of repeats) {
    const [keyTerms, tenantTerms] = JSON.parse(memo.toString()) as Memo;
    const first = new OutcomeReader(packed, firstAtMs).next(keyTerms ?? undefined, tenantTerms);
    outcomes[reference - 1] = { ...first, status: 'repeated', ticket: ticket?.toString() };
  }
  return outcomes;
}
