import type { Env } from '@weir/testing/stores';
import { startWeirProcess } from '@weir/testing/weir-process';
import type { BrowserContextOptions } from 'playwright-core';
import { launchBrowser, newVisitor, type Operator, signIn } from './browser';

export type Installation = Awaited<ReturnType<typeof startInstallation>>;
export type Customer = Awaited<ReturnType<Installation['addCustomer']>>;

const RATE = { name: 'rate', kind: 'bucket', capacity: 9, refill: 1, intervalMs: 3_600_000 };
const MONTHLY = { name: 'monthly', kind: 'budget', amount: 10, period: 'month' };
const TOKENS = {
  name: 'tokens',
  kind: 'budget',
  meter: 'tokens',
  amount: 100_000,
  period: 'month',
};

/**
 * A running Weir and a browser, with ways to give it customers and operators. With `twoProcesses`,
 * `api` goes to another process than the browser does.
 */
export async function startInstallation(options: { env?: Env; twoProcesses?: boolean } = {}) {
  const env = { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true', ...options.env };
  const [weir, browser] = await Promise.all([startWeirProcess({ env }), launchBrowser()]);
  const other = options.twoProcesses
    ? await startWeirProcess({ env: { ...env, PORT: '0' }, stores: weir.stores })
    : undefined;
  const { api } = other ?? weir;

  return {
    api,
    url: weir.url,
    stop: () => Promise.all([browser.close(), weir.stop(), other?.stop()]),
    newVisitor: (device?: BrowserContextOptions) => newVisitor(browser, weir.url, device),

    /** A tenant whose key has had 8 calls allowed, of 100 tokens each, 1 held and 3 refused. */
    async addCustomer(name: string) {
      const tenant = await api.create('/v1/tenants', {
        name,
        timeZone: 'Asia/Kolkata',
        limits: [TOKENS],
      });
      const owned = { tenantId: tenant.id };
      const plan = await api.create('/v1/plans', {
        ...owned,
        name: `${name} plan`,
        limits: [RATE],
      });
      const key = await api.create('/v1/keys', {
        ...owned,
        name: `${name} key`,
        planId: plan.id,
      });
      await api.patch(`/v1/keys/${key.id}`, { limits: [MONTHLY] }).expect(200);
      await api
        .post('/v1/reservations', { keyId: key.id, cost: { tokens: 5000 }, ttlMs: 3_600_000 })
        .expect(200);
      const checks = Array(11).fill({ keyId: key.id, cost: { tokens: 100 } });
      await api.post('/v1/check/batch', { checks }).expect(200);
      return { tenant, plan, key };
    },

    /** An operator in a browser of their own. */
    async signIn(operator: Operator, path?: string) {
      return signIn(await newVisitor(browser, weir.url), api, operator, path);
    },
  };
}
