import { effectsOf, type JournalRecord } from '@weir/engine';
import type { ClientBase } from 'pg';

/** The credit that voids and negative grants took back. */
export class WithdrawalsBook {
  private readonly deltas: object[] = [];
  private readonly totals: { grantId: string; withdrawn: number }[] = [];

  /** Lowers its balances' grants. */
  post(record: JournalRecord): void {
    this.deltas.push(...effectsOf(record));
  }

  /** Gives its grant the answer, which is final. */
  conclude(grantId: string, { outcome }: JournalRecord): void {
    const withdrawn = outcome.readings.reduce((sum, { charged }) => sum + charged, 0);
    this.totals.push({ grantId, withdrawn });
  }

  async write(client: ClientBase): Promise<void> {
    if (this.deltas.length + this.totals.length === 0) return;
    await client.query(
      `WITH posted AS (
         INSERT INTO budget_deltas (tenant_id, owner_id, balance_id, period_end, used, granted)
         SELECT "tenantId", "ownerId", "balanceId", "periodEndMs", 0, granted
         FROM json_to_recordset($1) AS delta("tenantId" text, "ownerId" text, "balanceId" text,
           "periodEndMs" bigint, granted numeric))
       UPDATE grants SET withdrawn = total.withdrawn, is_withdrawing = false
       FROM json_to_recordset($2) AS total("grantId" text, withdrawn bigint) WHERE id = "grantId"`,
      [JSON.stringify(this.deltas), JSON.stringify(this.totals)],
    );
  }
}
