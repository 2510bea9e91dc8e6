import { chainFrom, type Limit, type PortalLimit, takesOverflow } from '@weir/contracts';

/** One owner's limits or balances: each chain in the order of paying, and every other alone. */
export function chainsOf<Item extends Limit | PortalLimit>(items: Item[]): Item[][] {
  const limits = items as Limit[];
  return limits
    .filter((limit) => !takesOverflow(limit, limits))
    .map((limit) => (limit.kind === 'budget' ? chainFrom(limit, limits) : [limit])) as Item[][];
}

export function chainWith(name: string, limits: Limit[]): Limit[] {
  return chainsOf(limits).find((chain) => chain.some((limit) => limit.name === name)) ?? [];
}
