import type { Idempotency, Outcome } from '../rules/operation';
import type { FinishedRecords } from './finished-records';

interface First {
  fingerprint: string;
  keepUntilMs: number;
  outcome: Outcome;
  batch: number;
  /** A later batch was answered with it, so it can no longer be taken back. */
  wasRepeated: boolean;
}

/** The first allowed outcome of each idempotency key. */
export class IdempotencyRecords {
  /** Counts up. A repeat in the first's own batch is taken back with it. */
  batch = 0;
  private readonly byId = new Map<string, First>();

  constructor(private readonly finished: FinishedRecords) {}

  /** What a repeat gets; undefined for a first call. */
  answer({ id, fingerprint }: Idempotency, nowMs: number): Outcome | undefined {
    const first = this.byId.get(id);
    if (!first || first.keepUntilMs <= nowMs) return undefined;
    if (first.fingerprint !== fingerprint) {
      return {
        status: 'idempotency_conflict',
        count: 1,
        atMs: nowMs,
        readings: [],
        expiresAtMs: 0,
      };
    }
    first.wasRepeated ||= first.batch !== this.batch;
    return { ...first.outcome, status: 'repeated' };
  }

  remember(tenantId: string, { id, fingerprint, keepMs }: Idempotency, outcome: Outcome): void {
    const keepUntilMs = outcome.atMs + keepMs;
    this.byId.set(id, { fingerprint, keepUntilMs, outcome, batch: this.batch, wasRepeated: false });
    const drop = (): void => {
      if (this.byId.get(id)?.keepUntilMs === keepUntilMs) this.byId.delete(id);
    };
    this.finished.add(tenantId, { atMs: outcome.atMs, keepUntilMs, drop });
  }

  /** False if a retry has been answered with the outcome, which must then stand. */
  rollBack({ id }: Idempotency): boolean {
    if (this.byId.get(id)?.wasRepeated) return false;
    this.byId.delete(id);
    return true;
  }
}
