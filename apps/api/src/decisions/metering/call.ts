import type { Labels } from '@weir/contracts';
import type { Lookup, Operation, Outcome, Prices, TotalsLookup } from '@weir/engine';
import type { Reference } from '../../catalog/owners/lookup-query';
import type { Evictable, Subject } from '../../catalog/owners/subject';

/** Who is asking. With a `sha256` it is a cached access token, which a change may evict. */
export interface Requester extends Evictable {
  tenantId: string | null;
  sha256?: string;
}

export interface Call {
  reference: Reference;
  /** The version of a price list that `operationFor` must be given. */
  pricesReference?: Reference;
  /** True of checks and reservations, which reports count even when their key is unknown. */
  isCounted?: boolean;
  /** True of charges, whose cost may have been incurred while the secret still worked. */
  takesRetiredSecret?: boolean;
  /** How many like checks in a row it stands for, if not 1. */
  count?: number;
  /** For the call log. */
  idempotencyKey?: string;
  /** Echoed in an allowed decision. */
  reservationId?: string;
  /** What Postgres has of its key or hold, once the engine has asked for that. */
  lookup?: Lookup;
  /** Likewise of its budgets. */
  totals?: TotalsLookup;
  /** True if the engine will keep a hold or an idempotency key for it. */
  keepsRecord?: boolean;
  /** True if `operationFor` may find it invalid for its subject. */
  mayBeInvalid?: boolean;
  /** What came of it, once that is known. */
  answer?: Answer;
  /** Only with a `count`: the same check, so many times. */
  times?(count: number): Call;
  /** What to do for the subject, or undefined to treat it as unknown. May be asked more than once. */
  operationFor(subject: Subject, nowMs: number, prices?: Prices): Operation | undefined;
}

/** A call with its subject found. */
export interface Planned {
  /** Its place among the request's calls. */
  index: number;
  subject: Subject;
  operation: Operation;
}

export interface Metered extends Omit<Planned, 'index'> {
  outcome: Outcome;
  degraded: boolean;
}

export type Answer = Metered | 'key_unknown' | 'not_found' | 'unavailable';

/** A key's labels win over a call's, so that a caller cannot leave its team. */
export function labelsInForce(
  keyLabels: Labels | null | undefined,
  callLabels: Labels | undefined,
): Labels | undefined {
  return keyLabels && callLabels ? { ...callLabels, ...keyLabels } : (keyLabels ?? callLabels);
}
