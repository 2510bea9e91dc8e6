import type { ApiClient } from './api-client';

/** Imports `count` keys into a tenant, and answers their secrets. */
export async function importKeys(api: ApiClient, tenantId: string, planId: string, count: number) {
  const rows = Array.from({ length: count }, (_, index) => ({
    name: `Key ${index}`,
    // As long as a secret that Weir makes.
    key: `wk_${tenantId}_${index}`.padEnd(46, '_'),
  }));
  await api.post(`/v1/keys/import?tenantId=${tenantId}&planId=${planId}`, rows).expect(200);
  return rows.map(({ key }) => key);
}

/** Makes one allowed call with each key, so that it is cached and has a balance. */
export async function useOnce(api: ApiClient, secrets: string[]) {
  for (let first = 0; first < secrets.length; first += 500) {
    const checks = secrets.slice(first, first + 500).map((key) => ({ key }));
    const { body } = await api.post('/v1/check/batch', { checks }).expect(200);
    const refused = body.decisions.find(({ allowed }) => !allowed);
    if (refused) throw new Error(`A first call was refused: ${refused.code}`);
  }
}
