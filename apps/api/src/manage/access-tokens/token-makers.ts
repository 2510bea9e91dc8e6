import type { AccessToken } from '@weir/contracts';
import type { Transaction } from '../../platform/postgres/database';

type Maker = NonNullable<AccessToken['createdBy']>;

/** The audit log is kept for good, so it knows the maker of every token. */
export const TOKEN_CREATED = 'access_token.created';

export async function tokenIdsMadeBy(tx: Transaction, actorId: string): Promise<string[]> {
  const tokens = await tx.$queryRaw<{ id: string }[]>`
    SELECT token.id FROM access_tokens AS token JOIN audit_events ON resource_id = token.id
    WHERE action = ${TOKEN_CREATED} AND actor_id = ${actorId}`;
  return tokens.map(({ id }) => id);
}

export async function withMakers(tx: Transaction, tokens: AccessToken[]): Promise<AccessToken[]> {
  const events = await tx.auditEvent.findMany({
    where: { action: TOKEN_CREATED, resourceId: { in: tokens.map(({ id }) => id) } },
  });
  const operators = await tx.operator.findMany({
    where: { id: { in: events.map(({ actorId }) => actorId) } },
    select: { id: true },
  });
  const present = new Set(operators.map(({ id }) => id));
  const makers = new Map<string, Maker>();
  for (const { resourceId, actorType, actorId: id, actorName: name } of events) {
    const removed = actorType === 'operator' && !present.has(id);
    makers.set(resourceId, {
      type: actorType as Maker['type'],
      id,
      name,
      ...(removed && { removed }),
    });
  }
  return tokens.map((token) => ({ ...token, createdBy: makers.get(token.id) }));
}
