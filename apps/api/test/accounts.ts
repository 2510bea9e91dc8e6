import type { ApiClient } from '@weir/testing/api-client';
import { until } from '@weir/testing/until';

interface Key {
  id: string;
  secret: string;
}

export async function balanceOf(api: ApiClient, key: Key) {
  const { body } = await until(async () => api.get(`/v1/keys/${key.id}/balance`).expect(200));
  return body.limits[0];
}

export async function totalsOf(api: ApiClient, key: Key) {
  return (await until(async () => api.get(`/v1/usage?keyId=${key.id}`).expect(200))).body.totals;
}

/** Checks until the answer is a decision other than `unavailable`. */
export async function decided(api: ApiClient, body: object) {
  return until(async () => {
    const response = await api.post('/v1/check', body);
    return response.status !== 503 && !response.body.degraded && response.body;
  });
}

/** Waits for a key's first budget and its report both to show what it has used. */
export function settlesAt(api: ApiClient, key: Key, used: number) {
  return until(async () => {
    const seen = [(await balanceOf(api, key)).used, (await totalsOf(api, key)).cost.permits ?? 0];
    expect(seen).toEqual([used, used]);
    return true;
  }, 15_000);
}

/** Makes calls from several callers at once, over the given processes, and counts each code. */
export async function flood(apis: ApiClient[], body: object, calls: number) {
  const codes: Record<string, number> = {};
  let left = calls;
  await Promise.all(
    Array.from({ length: 16 }, async (_, caller) => {
      while (left-- > 0) {
        const { code } = (await apis[caller % apis.length].post('/v1/check', body)).body;
        codes[code] = (codes[code] ?? 0) + 1;
      }
    }),
  );
  return codes;
}
