import { labelOf, type Labels, type OwnerKind, type ResetRequest } from '@weir/contracts';
import { balanceIdFor, type BalanceReference, choosingLabels, type Term } from '@weir/engine';
import { type Caller, tenantScope } from '../access/caller';
import { readOwners, type StoredOwner } from '../catalog/owners/owners';
import { labelsInForce } from '../decisions/metering/call';
import { invalidField, notFound } from '../platform/http/problem';
import type { Transaction } from '../platform/postgres/database';
import type { Grant } from '../platform/prisma/client';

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
  /** Where its trials keep their difference from that balance. */
  trialBalances: BalanceReference[];
  /** Of a limit with `per`: the values that chose the balance. */
  labels: Labels | undefined;
}

/** Those of a grant's or reset's labels that have a value. */
export function presentLabels({ labels }: ResetRequest): Labels | undefined {
  return labels && Object.fromEntries(Object.entries(labels).filter(([, value]) => value !== ''));
}

/** Refuses labels that would lead to another balance than the one meant. */
function requireChoice({ name: limitName, per }: Term, given: Labels, ofKey?: Labels): void {
  const kept = `"${limitName}" keeps ${per ? `a balance for each ${per.join(' and ')}` : 'one balance for all'}`;
  for (const name of per ?? []) {
    const [value, fixed] = [labelOf(given, name), labelOf(ofKey, name)];
    if (value === undefined && fixed === undefined) {
      throw invalidField('labels', `${kept}. Give ${name}, or "" for the calls that lack it`);
    }
    if (value !== undefined && fixed !== undefined && value !== fixed) {
      throw invalidField(`labels.${name}`, `Every call of this key has the ${name} "${fixed}"`);
    }
  }
  if (Object.values(given).some(Boolean) && !per?.some((name) => Object.hasOwn(given, name))) {
    throw invalidField('labels', `${kept}, so these choose none`);
  }
}

/** The one balance that a grant or reset is for. */
export function limitNamed(owner: StoredOwner, request: ResetRequest, nowMs: number): OwnerLimit {
  const { limitName } = request;
  const labels = labelsInForce(owner.key?.labels, presentLabels(request));
  const { limits } = owner.limits.termsAt(nowMs, labels, true);
  const term = limits.findLast(({ name }) => name === limitName);
  if (!term) throw invalidField('limitName', `There is no limit named "${limitName}"`);
  if (term.realOffset)
    throw invalidField('limitName', `It shares the balance of "${term.trialOf}"`);
  requireChoice(term, request.labels ?? {}, owner.key?.labels ?? undefined);

  const balanceOf = (term: Term): BalanceReference => ({
    tenantId: owner.tenant.id,
    ownerId: owner.id,
    balanceId: balanceIdFor(owner.id, term, labels),
  });
  const trials = limits.filter(
    ({ realOffset }, place) => realOffset && limits[place + realOffset] === term,
  );
  return {
    term,
    balance: balanceOf(term),
    trialBalances: trials.map(balanceOf),
    labels: term.per && choosingLabels(term.per, labels),
  };
}

/** The balance that a grant went to. Where its row does not say, that is the one that it names now. */
export function balanceIdOfGrant(owner: StoredOwner, grant: Grant, nowMs: number): string {
  if (grant.balanceId) return grant.balanceId;
  const labels = labelsInForce(owner.key?.labels, (grant.labels as Labels | null) ?? undefined);
  const term = owner.limits
    .termsAt(nowMs, labels, true)
    .limits.findLast(({ name, kind }) => name === grant.limitName && kind === 'budget');
  if (term) return balanceIdFor(owner.id, term, labels);
  throw invalidField('grantId', `It can be voided only while "${grant.limitName}" is in force`);
}
