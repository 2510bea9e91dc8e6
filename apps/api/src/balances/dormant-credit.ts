import type { DormantCredit, Period } from '@weir/contracts';
import { isGrantBalance } from '@weir/engine';
import { keeperOf, readCredit, unspentOf } from '../catalog/owners/credit';
import type { Subject } from '../catalog/owners/subject';
import type { Transaction } from '../platform/postgres/database';

const LISTED_BUDGETS = 100;

/** The unspent credit of a key and its tenant that no limit in force can spend, the largest first. */
export async function readDormantCredit(
  tx: Transaction,
  { keyOwner, tenantOwner }: Subject,
  nowMs: number,
): Promise<DormantCredit[]> {
  const owners = keyOwner ? [keyOwner, tenantOwner] : [tenantOwner];
  const inForce = new Map(owners.map(({ id, limits }) => [id, limits.at(nowMs).limits]));
  const budgets = new Map<string, DormantCredit>();
  for (const credit of await readCredit(tx, [...inForce.keys()], nowMs, { inForce })) {
    const { ownerId, budgetId, balanceId, labels } = credit;
    const unspent = unspentOf(credit);
    if (unspent === 0 || keeperOf(credit, inForce.get(ownerId)!)) continue;
    const [name, meter, period] = budgetId.split(':') as [string, string, Period];
    const owner = ownerId === tenantOwner.id ? 'tenant' : 'key';
    const id = `${owner} ${isGrantBalance(credit) ? budgetId : balanceId}`;
    const remaining = unspent + (budgets.get(id)?.remaining ?? 0);
    budgets.set(id, { name, owner, meter, period, labels: labels ?? undefined, remaining });
  }
  return [...budgets.values()]
    .sort((one, other) => other.remaining - one.remaining)
    .slice(0, LISTED_BUDGETS);
}
