import type { Maker } from '@weir/contracts';
import type { Actor } from '../catalog/changes/change-draft';
import type { Transaction } from '../platform/postgres/database';
import { unauthorized } from './authenticator.service';

/**
 * The actor and, for an access token, all who stand behind it. What it makes stores the whole chain,
 * which so outlives any token in it.
 */
export async function makerIdsOf(tx: Transaction, { id }: Actor): Promise<string[]> {
  if (!id.startsWith('tok_')) return [id];
  const token = await tx.accessToken.findUnique({ where: { id }, select: { makerIds: true } });
  // It was revoked while its change waited for its turn.
  if (!token) throw unauthorized();
  return [id, ...token.makerIds];
}

export async function makerColumns(
  tx: Transaction,
  actor: Actor,
): Promise<{ createdBy: Maker; makerIds: string[] }> {
  const { type, id, name } = actor;
  return { createdBy: { type, id, name }, makerIds: await makerIdsOf(tx, actor) };
}

/** The filter for a list's `createdBy`. */
export function madeBy(id: string | undefined): { makerIds?: { has: string } } {
  return id === undefined ? {} : { makerIds: { has: id } };
}

/** Marks the makers who are operators no longer. */
export async function withRemovedMakers<Item extends { createdBy?: Maker }>(
  tx: Transaction,
  items: Item[],
): Promise<Item[]> {
  const operators = await tx.operator.findMany({
    where: { id: { in: items.flatMap(({ createdBy }) => createdBy?.id ?? []) } },
    select: { id: true },
  });
  const present = new Set(operators.map(({ id }) => id));
  return items.map((item) =>
    item.createdBy?.type === 'operator' && !present.has(item.createdBy.id)
      ? { ...item, createdBy: { ...item.createdBy, removed: true } }
      : item,
  );
}
