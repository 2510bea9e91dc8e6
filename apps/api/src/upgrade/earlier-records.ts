// The holds and idempotency keys that formats 1 and 2 kept in Redis alone, as rows of `calls`.
import {
  type CallRecord,
  HOLD_STATES,
  type HoldRecord,
  type HoldState,
  type KeyRecord,
  memoOf,
  numbersOf,
  type Operation,
  recordIdOf,
} from '@weir/engine';
import type { ClientBase } from 'pg';
import { readCalls, writeCalls } from '../sync/calls';
import { Version1Outcomes, Version2Outcomes } from './earlier-outcomes';
import type { EarlierTerms } from './earlier-shapes';

interface EarlierHold {
  /** `hold:<id>` */
  id: string;
  tenantId: string;
  keepUntilMs: number;
  state: HoldState;
  fingerprint?: string;
  madeAtMs?: number;
  /** A closed hold may lack these. */
  keyId?: string;
  cost?: Record<string, number>;
  expiresAtMs?: number;
  shares?: { ownerId: string; balanceId: string; amount: number; isBucket?: true }[];
}

interface EarlierKey {
  /** `once:<name>` with an outcome of version 1, or `i:<its record id>` with one of version 2. */
  id: string;
  tenantId: string;
  keepUntilMs: number;
  fingerprint: string;
  atMs: number;
  memoId: string;
  outcome: Buffer;
  /** The reservation's id. */
  ticket?: string;
}

export type EarlierRecord = EarlierHold | EarlierKey;

export interface RecordsPage {
  records: EarlierRecord[];
  /** By id: the key's terms and the tenant's, as JSON. */
  memos: Record<string, string>;
}

/** What a change told Redis of a hold that was made or closed while Redis was away. */
interface Closure extends Pick<EarlierHold, 'tenantId' | 'state' | 'fingerprint'> {
  hold: { id: string; settleByMs: number };
}

const afterPrefix = (id: string): string => id.slice(id.indexOf(':') + 1);

function holdOf(earlier: EarlierHold): HoldRecord {
  const { tenantId, keepUntilMs, state, fingerprint, shares = [] } = earlier;
  return {
    kind: 'hold',
    id: afterPrefix(earlier.id),
    state,
    tenantId,
    keyId: earlier.keyId ?? null,
    atMs: earlier.madeAtMs ?? 0,
    expiresAtMs: earlier.expiresAtMs ?? 0,
    settleByMs: keepUntilMs,
    keepUntilMs,
    // Lua packs an empty map as a list.
    cost: { ...earlier.cost },
    planId: '',
    planVersion: 0,
    shares:
      state === 'open'
        ? shares.map(({ ownerId, ...share }) => ({ ...share, accountId: ownerId }))
        : [],
    fingerprint,
  };
}

function keyOf(
  earlier: EarlierKey,
  [keyTerms, terms]: [EarlierTerms | null, EarlierTerms],
): KeyRecord {
  const { id, tenantId, atMs, keepUntilMs, fingerprint } = earlier;
  const isVersion1 = id.startsWith('once:');
  const reader = new (isVersion1 ? Version1Outcomes : Version2Outcomes)(earlier.outcome, atMs);
  const owners = { key: keyTerms ? { terms: keyTerms } : undefined, tenant: { terms } };
  return {
    kind: 'key',
    id: isVersion1 ? recordIdOf(afterPrefix(id)) : afterPrefix(id),
    state: 'done',
    tenantId,
    keyId: null,
    atMs,
    keepUntilMs,
    cost: {},
    fingerprint,
    memo: memoOf(owners as Operation),
    outcome: numbersOf({ ...reader.next(keyTerms ?? undefined, terms), status: 'done' }),
    reservationId: earlier.ticket,
  };
}

/** A hold that expires is counted under a plan, which its record did not name. */
async function addPlans(client: ClientBase, holds: HoldRecord[]): Promise<void> {
  if (holds.length === 0) return;
  const { rows } = await client.query<{ id: string; planId: string; planVersion: number }>(
    `SELECT owners.id, plans.id AS "planId", plans.version AS "planVersion"
     FROM (SELECT id, plan_id FROM keys UNION ALL SELECT id, plan_id FROM tenants) AS owners
     JOIN plans ON plans.id = plan_id WHERE owners.id = ANY ($1)`,
    [holds.flatMap(({ keyId, tenantId }) => [keyId, tenantId])],
  );
  const plans = new Map<string | null, object>(rows.map(({ id, ...plan }) => [id, plan]));
  for (const hold of holds) Object.assign(hold, plans.get(hold.keyId) ?? plans.get(hold.tenantId));
}

/** Call it after the fold. Redis has the last word on a call, but only the journal had its labels. */
export async function storeRecords(
  client: ClientBase,
  { records, memos }: RecordsPage,
): Promise<void> {
  const terms = new Map(Object.entries(memos).map(([id, memo]) => [id, JSON.parse(memo)]));
  const calls = new Map<string, CallRecord>();
  for (const record of records) {
    // A key whose memo was lost was not known to the older release either.
    if ('memoId' in record && !terms.has(record.memoId)) continue;
    const call = 'memoId' in record ? keyOf(record, terms.get(record.memoId)) : holdOf(record);
    calls.set(call.id, call);
  }
  for (const { id, keyId, cost, labels } of await readCalls(client, [...calls.keys()])) {
    Object.assign(calls.get(id)!, { keyId, cost, labels });
  }
  await addPlans(
    client,
    [...calls.values()].filter((call): call is HoldRecord => call.state === 'open'),
  );
  await writeCalls(client, [...calls.values()]);
}

/** Moves what the change log says of calls, which Redis may not have heard, to where a recovery reads. */
export async function storeClosures(client: ClientBase): Promise<void> {
  const { rows: closures } = await client.query<Closure>(
    `SELECT "tenantId", state, fingerprint, hold
     FROM changes, jsonb_to_recordset(adjustments)
       AS adjustment(kind text, "tenantId" text, state text, fingerprint text, hold jsonb)
     WHERE kind = 'close'`,
  );
  const stored = await readCalls(
    client,
    closures.map(({ hold }) => hold.id),
  );
  const holds = new Map(stored.map((hold) => [hold.id, hold as HoldRecord]));
  for (const { hold, tenantId, state, fingerprint } of closures) {
    const known =
      holds.get(hold.id) ??
      holdOf({ id: `hold:${hold.id}`, tenantId, state: 'expired', keepUntilMs: hold.settleByMs });
    const isFurther =
      state !== 'expired' && HOLD_STATES.indexOf(state) > HOLD_STATES.indexOf(known.state);
    holds.set(hold.id, isFurther ? { ...known, state, fingerprint, shares: [] } : known);
  }
  await writeCalls(client, [...holds.values()]);
  await client.query(
    `UPDATE changes SET adjustments = jsonb_path_query_array(adjustments,
       '$[*] ? (@.kind != "close" && @.kind != "hold" && @.kind != "key")')
     WHERE adjustments @? '$[*] ? (@.kind == "close" || @.kind == "hold" || @.kind == "key")'`,
  );
}
