import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Dimensions } from '../usage/dimensions';
import { digestOf, findByDigest } from './digests';

export interface Outcome extends Dimensions {
  tenantNo: number;
  /** What its calls count under. */
  meter: 'permits' | '';
}

/** Equal for equal outcomes. */
export function outcomeText(of: Dimensions, meter: Outcome['meter']): string {
  const limit = `${of.limitName} ${of.limitPlanId} ${of.planVersion}`;
  return `${of.tenantId} ${of.keyId} ${of.planId} ${of.code} ${limit} ${of.degraded} ${meter}`;
}

const insertOutcomes = rowSender<Outcome & { digest: string }>(
  [
    'digest',
    'tenantNo',
    'keyId',
    'planId',
    'code',
    'limitName',
    'limitPlanId',
    'planVersion',
    'degraded',
    'meter',
  ],
  (sent) => `
    INSERT INTO label_outcomes
      (digest, tenant_no, key_id, plan_id, code, limit_name, limit_plan_id, plan_version, degraded, meter)
    SELECT digest::uuid, "tenantNo"::int, "keyId", "planId", code, "limitName", "limitPlanId",
      "planVersion"::int, degraded::bool, meter
    FROM ${sent} ON CONFLICT DO NOTHING`,
);

/** The ids of outcomes that are given by their text. New ones are stored. */
export async function outcomeIdsOf(
  client: ClientBase,
  outcomes: Map<string, Outcome>,
): Promise<Map<Outcome, number>> {
  const ids = new Map<Outcome, number>();
  const all = [...outcomes].map(([text, outcome]) => ({ outcome, digest: digestOf(text) }));
  const findAmong = async (wanted: typeof all): Promise<typeof all> => {
    const digests = wanted.map(({ digest }) => digest);
    const found = await findByDigest<[number]>(client, 'label_outcomes', 'id', digests);
    found.forEach((row, at) => row && ids.set(wanted[at]!.outcome, row[0]));
    return wanted.filter(({ outcome }) => !ids.has(outcome));
  };
  const fresh = await findAmong(all);
  await insertOutcomes(
    client,
    fresh.map(({ outcome, digest }) => ({ ...outcome, digest })),
  );
  await findAmong(fresh);
  return ids;
}
