import type { Limit } from '@weir/contracts';

/** Names an owner's balance. It holds all that a balance belongs to, so it outlives other edits. */
export function balanceIdOf(limit: Limit): string {
  return `${limit.name}:${limit.meter}:${limit.kind === 'budget' ? limit.period : limit.kind}`;
}
