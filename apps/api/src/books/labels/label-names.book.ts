import type { CallFacts } from '@weir/engine';
import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import { isFromStranger } from '../usage/dimensions';

const MAX_NAMES = 256;

const insertNames = rowSender<{ tenantId: string; name: string }>(
  ['tenantId', 'name'],
  (sent) => `
    INSERT INTO label_names (tenant_id, name)
    SELECT "tenantId", name FROM (
      SELECT *, row_number() OVER (PARTITION BY "tenantId" ORDER BY name) AS place FROM ${sent}
      WHERE NOT EXISTS (SELECT FROM label_names WHERE tenant_id = "tenantId" AND name = sent.name)
    ) fresh
    WHERE place + (SELECT count(*) FROM label_names WHERE tenant_id = "tenantId") <= ${MAX_NAMES}
    ON CONFLICT DO NOTHING`,
);

/** The first names of labels that each tenant's calls carry, for people to choose from. */
export class LabelNamesBook implements Book {
  private readonly namesByTenant = new Map<string, Set<string>>();

  add(facts: CallFacts): void {
    const { tenantId, labels } = facts;
    if (!labels || isFromStranger(facts)) return;
    let names = this.namesByTenant.get(tenantId);
    if (!names) this.namesByTenant.set(tenantId, (names = new Set()));
    for (const name in labels) if (names.size < MAX_NAMES) names.add(name);
  }

  write(client: ClientBase): Promise<void> {
    const rows = [...this.namesByTenant].flatMap(([tenantId, names]) =>
      [...names].map((name) => ({ tenantId, name })),
    );
    return insertNames(client, rows);
  }
}
