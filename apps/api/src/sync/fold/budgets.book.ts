import {
  addExactly,
  type CallFacts,
  choosingLabels,
  type ExactSum,
  type Posting,
} from '@weir/engine';
import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../book';

interface BudgetDelta {
  tenantId: string;
  ownerId: string;
  balanceId: string;
  periodEndMs: number;
  used: ExactSum;
  /** Each as JSON, or ''. */
  labels: string;
  carry: string;
}

const insertDeltas = rowSender<BudgetDelta>(
  ['tenantId', 'ownerId', 'balanceId', 'periodEndMs', 'used', 'labels', 'carry'],
  (sent) => `
    INSERT INTO budget_deltas (tenant_id, owner_id, balance_id, period_end, used, granted, labels, carry)
    SELECT "tenantId", "ownerId", "balanceId", "periodEndMs"::bigint, used::numeric, 0,
      nullif(labels, '')::jsonb, nullif(carry, '')::jsonb
    FROM ${sent}`,
);

/** What each budget has paid: the sums of its postings. */
export class BudgetsBook implements Book {
  private readonly rows: BudgetDelta[] = [];
  /** By the limit, then by the owner or, with labels, by the balance. */
  private readonly open = new Map<string, Map<string, BudgetDelta>>();

  add(facts: CallFacts): void {
    for (const posting of facts.postings) {
      const row = this.rowFor(posting, facts);
      row.used = addExactly(row.used, facts.count, posting.each);
    }
  }

  write(client: ClientBase): Promise<void> {
    return insertDeltas(client, this.rows);
  }

  private rowFor(posting: Posting, facts: CallFacts): BudgetDelta {
    const { ownerId, balanceId, periodEndMs, term } = posting;
    let ofLimit = this.open.get(term.balanceId);
    if (!ofLimit) this.open.set(term.balanceId, (ofLimit = new Map()));
    const id = term.per ? balanceId : ownerId;
    const open = ofLimit.get(id);
    if (open?.periodEndMs === periodEndMs) return open;

    const labels = term.per ? JSON.stringify(choosingLabels(term.per, facts.balanceLabels)) : '';
    const carry = term.carry ? JSON.stringify(term.carry) : '';
    const row = {
      tenantId: facts.tenantId,
      ownerId,
      balanceId,
      periodEndMs,
      used: 0,
      labels,
      carry,
    };
    ofLimit.set(id, row);
    this.rows.push(row);
    return row;
  }
}
