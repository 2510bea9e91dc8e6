import { balanceKeyOf, type CallFacts, choosingLabels } from '@weir/engine';
import type { Book } from '../../sync/book';
import type { TotalKey } from '../budgets/budget-state';
import { Recent } from './recent';

/** Tells which budgets have just paid, of the tenants whose marks some webhook wants. */
export class ChargedBudgetsBook implements Book {
  private readonly charged = new Recent<TotalKey>();

  constructor(
    private readonly recent: Recent<TotalKey>,
    private readonly isWatched: (tenantId: string) => boolean,
  ) {}

  add({ tenantId, postings, balanceLabels }: CallFacts): void {
    if (!this.isWatched(tenantId) || !this.charged.hasRoomFor(tenantId)) return;
    for (const { ownerId, balanceId, term } of postings) {
      const labels = term.per ? choosingLabels(term.per, balanceLabels) : null;
      const key = { ownerId, balanceId, labels };
      this.charged.note(tenantId, balanceKeyOf(key), key);
    }
  }

  async write(): Promise<void> {}

  committed(): void {
    this.recent.noteAll(this.charged);
  }
}
