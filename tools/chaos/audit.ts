import type { ApiClient } from '../testing/api-client';
import type { Account } from './callers';

export interface Findings {
  /** Permits that callers were granted and that a balance or a report lacks. */
  lost: number;
  /** Permits in a balance or a report that no caller was granted. */
  doubled: number;
  /** Keys whose reported number of allowed calls is not what their callers saw. */
  miscounted: number;
}

/** Holds each key's balance and report to what its callers were told. */
export async function audit(api: ApiClient, accounts: Account[]): Promise<Findings> {
  const findings = { lost: 0, doubled: 0, miscounted: 0 };
  const usage = await api.get('/v1/usage?groupBy=key').expect(200);
  const reports = new Map(usage.body.groups.map((group) => [group.id, group]));
  for (const account of accounts) {
    const { body } = await api.get(`/v1/keys/${account.id}/balance`).expect(200);
    const report = reports.get(account.id);
    const charged = [body.limits[0].used, report?.cost.permits ?? 0];
    findings.lost += Math.max(0, account.cost - Math.min(...charged));
    findings.doubled += Math.max(0, Math.max(...charged) - account.cost);
    if ((report?.allowed ?? 0) !== account.allowed) findings.miscounted += 1;
  }
  return findings;
}
