import type { Labels, OwnerKind, ResetRequest } from '@weir/contracts';
import { balanceIdFor, type BalanceReference, choosingLabels, type Term } from '@weir/engine';
import { type Caller, tenantScope } from '../access/caller';
import { readOwners, type StoredOwner } from '../catalog/owners/owners';
import { labelsInForce } from '../decisions/metering/call';
import { invalidField, notFound } from '../platform/http/problem';
import type { Transaction } from '../platform/postgres/database';

/** A key or tenant that the caller can see, with its limits in force. */
export async function findOwner(
  tx: Transaction,
  caller: Caller,
  kind: OwnerKind,
  id: string,
  nowMs: number,
): Promise<StoredOwner> {
  const owner = (await readOwners(tx, [id], nowMs)).get(id);
  if (!owner || (owner.key ? 'key' : 'tenant') !== kind) throw notFound(kind);
  const { key, tenant } = owner;
  const isVisible = (tenantScope(caller) ?? tenant.id) === tenant.id;
  if (!isVisible || key?.deleted || tenant.deleted) throw notFound(kind);
  return owner;
}

export interface OwnerLimit {
  /** The limit's own term: of a budget with expiring grants, the permanent one. */
  term: Term;
  balance: BalanceReference;
  /** Of a limit with `per`: the values that chose the balance. */
  labels: Labels | undefined;
}

/** The one balance that a grant or reset is for. Labels that choose nothing are taken for a mistake. */
export function limitNamed(
  owner: StoredOwner,
  { limitName, labels: given = {} }: ResetRequest,
  nowMs: number,
): OwnerLimit {
  const labels = labelsInForce(owner.key?.labels, given);
  const { limits } = owner.limits.termsAt(nowMs, labels, true);
  const term = limits.findLast(({ name }) => name === limitName);
  if (!term) throw invalidField('limitName', `There is no limit named "${limitName}"`);
  if (term.isView) throw invalidField('limitName', `It shares the balance of "${term.trialOf}"`);

  const names = Object.keys(given);
  if (names.length > 0 && !names.some((name) => term.per?.includes(name))) {
    const kept = term.per ? `a balance for each ${term.per.join(' and ')}` : 'one balance for all';
    throw invalidField('labels', `"${limitName}" keeps ${kept}, so these choose none`);
  }
  const balanceId = balanceIdFor(owner.id, term, labels);
  return {
    term,
    balance: { tenantId: owner.tenant.id, ownerId: owner.id, balanceId },
    labels: term.per && choosingLabels(term.per, labels),
  };
}
