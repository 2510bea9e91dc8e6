// SQL only narrows down which totals are worth resolving. Its shares may be too high, never too low.
import { type Labels, MAX_AMOUNT } from '@weir/contracts';
import { labelledBalanceId } from '@weir/engine';
import type { Pool } from 'pg';
import { inTransaction } from '../../platform/postgres/transaction';
import { type BudgetAmount, IS_UNUSUAL, leastOfEach, PROFILE } from './budget-amounts';

export interface Candidate {
  ownerId: string;
  balanceId: string;
  labels: Labels | null;
  /** The most that its used share can be. */
  share: number;
}

export interface CandidateSearch {
  amounts: BudgetAmount[];
  tenantIds: string[] | null;
  nowMs: number;
  /** Leaves out the totals whose budgets cannot be fuller than this. */
  overShare: number;
  /** Looks at no more totals than this. */
  sample?: number;
  /** A condition on budget_totals, whose parameters start at $7. */
  where?: { text: string; values: unknown[] };
  orderBy: string;
  limit: number;
}

/** Stands for every profile that is not rare. */
const COMMON = '*';
const DIGEST_LENGTH = labelledBalanceId('', '', [], undefined).length;
const STEM = `CASE WHEN labels IS NULL THEN balance_id ELSE left(balance_id, -${DIGEST_LENGTH}) END`;
const AMOUNT = `CASE WHEN prefixes IS NULL THEN amount
  WHEN EXISTS (SELECT FROM jsonb_each_text(labels) WHERE value ^@ ANY (prefixes)) THEN overridden
  ELSE amount END`;
/** Such a budget has several totals, and the fullest need not be the one that moved. */
const HAS_GRANTS = `owner_id IN (SELECT owner_id FROM expiring)`;
/** Takes no division, and mostly no multiplication. */
const MAY_BE_OVER = `CASE WHEN granted = 0 AND prefixes IS NULL THEN used > cutoff
  ELSE used > $5::numeric * (${AMOUNT} + granted) END`;

const shareOf = (amount: string): string => `CASE WHEN ${amount} + granted > 0
  THEN used::float8 / (${amount} + granted)::float8 ELSE greatest(used, 1)::float8 END AS share`;
const amountsIn = (json: string): string => `json_to_recordset(${json}::text::json) AS amounts (
  profile text, stem text, amount numeric, overridden numeric, prefixes text[], cutoff numeric)`;

function amountsJson(amounts: BudgetAmount[], overShare: number): string {
  return JSON.stringify(
    amounts.map(({ profile, stem, amount, overridden, prefixes }) => ({
      ...{ profile, stem, amount, overridden },
      prefixes: prefixes.length > 0 ? prefixes : null,
      cutoff: Math.floor(amount * overShare),
    })),
  );
}

const KEY_PROFILE = `(SELECT ${PROFILE} FROM keys WHERE id = owner_id AND status <> 'revoked')`;

/**
 * Looking up a key is what costs, so its total is first held against the least amount of any common
 * profile. Tenants, rare keys and keys with grants are looked up first, and so lower no one else's.
 */
function statementOf({ sample, where, orderBy, limit }: CandidateSearch, cutoff: number): string {
  const totals = `SELECT owner_id, balance_id, labels, used, granted FROM budget_totals
    WHERE period_end > $1::int8 AND ($2::text[] IS NULL OR tenant_id = ANY ($2))
      AND ${where?.text ?? 'true'}`;
  // This also keeps the planner from merging a step into the next.
  const some = sample ? `LIMIT ${sample}` : 'OFFSET 0';
  return `
    WITH expiring AS NOT MATERIALIZED (
      SELECT owner_id, balance_id, amount FROM grants WHERE expires_at > to_timestamp($1::int8 / 1000)
    ), known (id, owner_profile) AS (
      SELECT id, ${PROFILE} FROM tenants WHERE $2::text[] IS NULL OR id = ANY ($2)
      UNION ALL SELECT owner_id, ${KEY_PROFILE}
      FROM (SELECT unnest($4::text[]) UNION SELECT owner_id FROM expiring) rare (owner_id)
    ), of_known AS (
      SELECT totals.*, owner_profile FROM known, LATERAL (${totals} AND owner_id = known.id OFFSET 0) totals
      ${some}
    ), generous (id, plain_profile) AS (
      SELECT id, plan_id FROM keys
      WHERE plan_id = ANY ($6::text[]) AND id NOT IN (SELECT id FROM keys WHERE ${IS_UNUSUAL})
    ), of_common AS (
      SELECT totals.*, coalesce(plain_profile, ${KEY_PROFILE}) AS owner_profile
      FROM (${totals} AND (used > ${cutoff} OR granted < 0) ${some}) totals
      LEFT JOIN generous ON id = owner_id
      JOIN ${amountsIn('$3')} ON stem = ${STEM} AND profile = '${COMMON}'
      WHERE ${MAY_BE_OVER} AND owner_id ^@ 'key_' AND owner_id <> ALL ($4::text[]) AND NOT ${HAS_GRANTS}
      OFFSET 0
    ), shares AS (
      SELECT owner_id, balance_id, labels, used, ${shareOf(AMOUNT)}
      FROM (SELECT * FROM of_known UNION ALL SELECT * FROM of_common) profiled
      JOIN ${amountsIn('$3')} ON stem = ${STEM} AND profile = owner_profile
      WHERE ${MAY_BE_OVER} OR ${HAS_GRANTS}
      UNION ALL SELECT owner_id, totals.balance_id, labels, used, ${shareOf('amount')}
      FROM (SELECT owner_id AS id, balance_id AS grant_id, amount FROM expiring) given,
        LATERAL (${totals} AND owner_id = given.id AND balance_id = grant_id OFFSET 0) totals)
    SELECT owner_id AS "ownerId", balance_id AS "balanceId", labels, share FROM shares
    WHERE share > $5::numeric::float8 OR ${HAS_GRANTS} ORDER BY ${orderBy} LIMIT ${limit}`;
}

/** Most of their keys pass the least amount, so it is quicker to list them than to look each up. */
function generousProfiles(amounts: BudgetAmount[]): string[] {
  const common = amounts.filter(({ keyIds }) => !keyIds);
  const least = leastOfEach(common.map((one) => ({ ...one, profile: COMMON })));
  return common
    .filter(({ stem, amount }) => least.some((one) => one.stem === stem && one.amount < amount / 2))
    .map(({ profile }) => profile);
}

/** Running totals, each with a share that it cannot be over. */
export function findCandidates(pool: Pool, search: CandidateSearch): Promise<Candidate[]> {
  const { amounts, nowMs, tenantIds, overShare, where } = search;
  const common = amounts
    .filter(({ keyIds }) => !keyIds)
    .map((one) => ({ ...one, profile: COMMON }));
  const rareKeyIds = [...new Set(amounts.flatMap(({ keyIds }) => keyIds ?? []))];
  const isOfAll = !tenantIds && !where && !search.sample;
  const values = [
    ...[nowMs, tenantIds, amountsJson(leastOfEach([...amounts, ...common]), overShare)],
    ...[rareKeyIds, overShare, isOfAll ? generousProfiles(amounts) : []],
    ...(where?.values ?? []),
  ];
  // Most totals fall short of even this, which takes no join to see.
  const least = common.reduce((lowest, { overridden }) => Math.min(lowest, overridden), MAX_AMOUNT);
  const statement = statementOf(search, overShare < 0 ? -1 : Math.floor(least * overShare));
  return inTransaction(pool, async (client) => {
    // The planner cannot tell how many amounts there are, and takes them for few.
    await client.query(
      `SET LOCAL jit = off; SET LOCAL work_mem = '64MB'; SET LOCAL enable_nestloop = off`,
    );
    return (await client.query<Candidate>(statement, values)).rows;
  });
}
