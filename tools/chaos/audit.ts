import type { ApiClient } from '../testing/api-client';
import type { Account, Receipt } from './accounts';
import { spellsOf } from './members';

/** What was answered during the commit that ends a spell goes with the next, within this long. */
const LAST_COMMIT_MS = 300;

export const NO_FINDINGS = {
  /** Permits that callers were granted and that a balance or a report lacks. */
  lost: 0,
  /** Permits in a balance or a report that no caller was granted. */
  doubled: 0,
  /** Permits granted beyond a budget. */
  overAdmitted: 0,
  /** Accounts whose reported number of allowed calls is not what their callers saw. */
  miscounted: 0,
  /** Accounts whose balance and report differ, whose quota has changed, or that still hold something. */
  inconsistent: 0,
  /** These are counted apart from those above. */
  lostToThreeFaults: 0,
  overAdmittedWithoutPostgres: 0,
  overAdmittedLocally: 0,
};

type Findings = typeof NO_FINDINGS;
interface Books {
  used: number;
  held: number;
  quota: number;
  reported: number;
  allowed: number;
}

const nameOf = (keyId: string, user?: string) => `${keyId} ${user}`;
const sum = <Item>(items: Item[], of: (item: Item) => number) =>
  items.reduce((total, item) => total + of(item), 0);

/** Usage by key, and by key and user. */
async function readReports(api: ApiClient, accounts: Account[]) {
  const reports = new Map();
  for (const tenantId of new Set(accounts.map(({ tenant }) => tenant.id))) {
    for (const groupBy of ['key', 'key,label.user']) {
      const { body } = await api
        .get(`/v1/usage?tenantId=${tenantId}&groupBy=${groupBy}`)
        .expect(200);
      for (const group of body.groups) reports.set(nameOf(group.id, group.ids?.[1]), group);
    }
  }
  return reports;
}

async function readBalance(api: ApiClient, { keyId, user }: Account) {
  const query = user ? `?label.user=${user}` : '';
  const { body } = await api.get(`/v1/keys/${keyId}/balance${query}`).expect(200);
  const total = (figure: string) => sum<object>(body.limits, (limit) => limit[figure]);
  return { used: total('used'), held: total('held'), quota: total('quota') };
}

/** The spell without Postgres in which it was answered, if any. */
function spellOf({ by, sentAt, answeredAt }: Receipt) {
  return spellsOf(by).findLast(({ from, to }) => from <= answeredAt && sentAt <= to);
}

/** Answered without Postgres, by a process that died before it was back, and lost by Redis. */
function metThreeFaults(receipt: Receipt): boolean {
  return receipt.round.losesState && receipt.by.killedAt < spellOf(receipt)?.to + LAST_COMMIT_MS;
}

/** Nothing is counted apart beyond the permits of the very answers that explain it. */
export function judge(account: Account, books: Books): Findings {
  const { cost, amount, receipts } = account;
  const { used, reported } = books;
  const lost = Math.max(0, cost - Math.min(used, reported));
  const over = Math.max(0, cost - amount);
  const uncommitted = receipts.filter(spellOf);
  const unsaved = uncommitted.filter(metThreeFaults);
  const rolledBack = uncommitted.filter(({ round }) => round.losesState);

  const lostToThreeFaults = Math.min(
    lost,
    sum(unsaved, ({ charged }) => charged),
  );
  const overAdmittedLocally = account.degraded ? over : 0;
  const overAdmittedWithoutPostgres = Math.min(
    over - overAdmittedLocally,
    sum(rolledBack, ({ charged, held }) => charged + held),
  );
  const uncounted = account.allowed - books.allowed;
  // A reservation sent again where its key cannot be known is a second hold, until it expires.
  const mayHold = account.degraded || unsaved.length > 0;
  return {
    lost: lost - lostToThreeFaults,
    doubled: Math.max(0, Math.max(used, reported) - cost),
    overAdmitted: over - overAdmittedLocally - overAdmittedWithoutPostgres,
    miscounted: Number(uncounted < 0 || uncounted > unsaved.length),
    inconsistent: Number(
      used !== reported || books.quota !== amount || (books.held !== 0 && !mayHold),
    ),
    lostToThreeFaults,
    overAdmittedWithoutPostgres,
    overAdmittedLocally,
  };
}

function detailOf(account: Account, { used, held, quota, reported, allowed }: Books): string {
  const { round, kind, tenant, keyId, degraded, cost } = account;
  return (
    `${round.name}: ${keyId} (${kind}, ${tenant.onOutage}${degraded ? ', degraded' : ''}) was granted ` +
    `${cost} with ${account.allowed} allowed calls. Its balance has used ${used} and holds ${held} of ` +
    `${quota}, and its report has ${reported} with ${allowed}.`
  );
}

/** Holds each account's balance and report to what its callers were told. */
export async function audit(api: ApiClient, accounts: Account[]) {
  const findings = { ...NO_FINDINGS };
  const details: string[] = [];
  const reports = await readReports(api, accounts);
  for (const account of accounts) {
    const report = reports.get(nameOf(account.keyId, account.user));
    const books = {
      ...(await readBalance(api, account)),
      reported: report?.cost.permits ?? 0,
      allowed: report?.allowed ?? 0,
    };
    const found = judge(account, books);
    for (const name of Object.keys(findings)) findings[name] += found[name];
    if (
      found.lost ||
      found.doubled ||
      found.overAdmitted ||
      found.miscounted ||
      found.inconsistent
    ) {
      details.push(detailOf(account, books));
    }
  }
  return { ...findings, details };
}
