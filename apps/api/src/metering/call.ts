import type { Operation, Outcome } from '@weir/engine';
import type { Reference } from '../directory/lookup-query';
import type { Perishable, Subject } from '../directory/subject';

/** Who is asking. With a `sha256` it is a cached access token, which a change may evict. */
export interface Asker extends Perishable {
  tenantId: string | null;
  sha256?: string;
}

export interface Call {
  reference: Reference;
  /** What to do for the subject, or undefined to treat it as unknown. May be asked more than once. */
  operationFor(subject: Subject, nowMs: number): Operation | undefined;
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

export type Answer = Metered | 'key_unknown' | 'unavailable';

export function operationOn(
  { tenantOwner, keyOwner }: Subject,
  verb: Operation['verb'],
  cost: Operation['cost'],
  details?: Operation['details'],
): Operation {
  return { verb, tenant: tenantOwner, key: keyOwner, cost, details };
}
