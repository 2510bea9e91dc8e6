import type { Labels } from '@weir/contracts';
import { type CallFacts, digestOf } from '@weir/engine';
import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import { TENANT_PREFIX } from '../usage/dimensions';
import type { Recent } from './recent';

/** A call that a budget refused, and the budget as it stood. */
export interface BudgetRefusal {
  atMs: number;
  ownerId: string;
  limitName: string;
  labels: Labels | undefined;
  figures: { quota: number; used: number; held: number; cost: number };
}

interface Row {
  id: string;
  tenantId: string;
  details: string;
}

const insertRefusals = rowSender<Row>(
  ['id', 'tenantId', 'details'],
  (sent) => `
    INSERT INTO budget_refusals (id, details) SELECT id, details::json FROM ${sent}
    WHERE EXISTS (
      SELECT FROM webhooks WHERE status = 'active' AND 'budget.refused' = ANY (events)
        AND (tenant_id IS NULL OR tenant_id = "tenantId"))
    ORDER BY id ON CONFLICT DO NOTHING`,
);

/** Each budget's first refusal, left for the next scan for alerts if a webhook wants it. */
export class BudgetRefusalsBook implements Book {
  private readonly rows = new Map<string, Row>();

  constructor(private readonly recentIds: Recent<string>) {}

  add({ refusal, count, tenantId, keyId, atMs, cost }: CallFacts): void {
    if (refusal?.code !== 'budget_exhausted' || count < 0 || refusal.isAboveQuota()) return;
    const ownerId = refusal.limitName.startsWith(TENANT_PREFIX) ? tenantId : keyId;
    const { name, meter, labels, quota, used = 0, held = 0, resetMs } = refusal.limit();
    const likeness = JSON.stringify([ownerId, name, labels, quota, resetMs && atMs + resetMs]);
    if (this.rows.has(likeness)) return;
    const figures = { quota: quota!, used, held, cost: cost.get(meter) ?? 0 };
    const details: BudgetRefusal = { atMs, ownerId, limitName: name, labels, figures };
    this.rows.set(likeness, { id: digestOf(likeness), tenantId, details: JSON.stringify(details) });
  }

  write(client: ClientBase): Promise<void> {
    return insertRefusals(client, [...this.rows.values()]);
  }

  committed(): void {
    for (const { tenantId, id } of this.rows.values()) this.recentIds.note(tenantId, id, id);
  }
}
