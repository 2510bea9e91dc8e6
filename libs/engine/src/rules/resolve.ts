import type { Labels, Limit } from '@weir/contracts';
import { type Amounts, differsOnlyInCase } from './amounts';
import { labelledBalanceId } from './balance-id';
import type { LimitSet } from './limit-set';
import { type Action, madeAtMsOf, mapTerms, type Operation, type OwnerTerms } from './operation';
import type { Term, Terms } from './terms';

/** A key or a tenant. */
export interface Owner {
  id: string;
  limits: LimitSet;
  /** When those limits last changed. */
  editedAtMs: number;
}

export interface Owners {
  tenantOwner: Owner;
  keyOwner: Owner | undefined;
}

export function balanceIdFor(ownerId: string, term: Term, labels: Labels | undefined): string {
  const { balanceId, per, realOffset } = term;
  return per || realOffset ? labelledBalanceId(ownerId, balanceId, per ?? [], labels) : balanceId;
}

function ownerTermsOf(
  { id, limits, editedAtMs }: Owner,
  action: Action,
  labels: Labels | undefined,
  nowMs: number,
): OwnerTerms {
  const terms =
    action.verb === 'settle'
      ? limits.settlingTermsAt(nowMs, labels, madeAtMsOf(action.hold) ?? nowMs)
      : limits.termsAt(nowMs, labels, action.verb === 'read' && action.everyLimit);
  return { id, terms, editedAtMs: Math.max(editedAtMs, limits.takenOverAtMs(nowMs)) };
}

/** A limit, and its meter as a call names it. */
type Miscased = [limit: Limit, named: string];

/** The limits whose meter a cost names only in another case, which no other limit counts. */
export function miscasedIn(
  cost: Amounts,
  { tenantOwner, keyOwner }: Owners,
  nowMs: number,
): Miscased[] {
  const found: Miscased[] = [];
  if (cost.size === Number(cost.has('permits'))) return found;
  const limits = tenantOwner.limits
    .at(nowMs)
    .limits.concat(keyOwner?.limits.at(nowMs).limits ?? []);
  for (const named of cost.keys()) {
    if (limits.some(({ meter }) => meter === named)) continue;
    for (const limit of limits) {
      // A call has permits without naming them.
      const isNamed = limit.meter !== 'permits' && cost.has(limit.meter);
      if (!isNamed && differsOnlyInCase(limit.meter, named)) found.push([limit, named]);
    }
  }
  return found;
}

/** So that such limits count the cost, while reports keep the caller's name for it. */
function respell({ terms }: OwnerTerms, miscased: Miscased[]): Terms {
  const names = new Map(miscased.map(([limit, named]) => [limit.meter, named]));
  const limits = terms.limits.map((term) => ({
    ...term,
    meter: names.get(term.meter) ?? term.meter,
  }));
  return { ...terms, limits };
}

/** Settles which balances a call meets. Plans, labels and schedules end here. */
export function resolve(
  owners: Owners,
  action: Action,
  cost: Amounts,
  labels: Labels | undefined,
  nowMs: number,
): Operation {
  const { tenantOwner, keyOwner } = owners;
  const key = keyOwner && ownerTermsOf(keyOwner, action, labels, nowMs);
  const tenant = ownerTermsOf(tenantOwner, action, labels, nowMs);
  const miscased = miscasedIn(cost, owners, nowMs);
  if (miscased.length > 0) {
    if (key) key.terms = respell(key, miscased);
    tenant.terms = respell(tenant, miscased);
  }
  const balanceIds =
    action.verb === 'refuse'
      ? []
      : mapTerms(key, tenant, (term, { id }) => balanceIdFor(id, term, labels));
  return { action, key, tenant, cost, labels, balanceIds };
}
