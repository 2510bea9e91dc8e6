import { Weir } from '@weir/sdk';
import { budget } from '@weir/testing/limits';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { startWeirProcess } from '@weir/testing/weir-process';
import { startFaultyProxy } from './faulty-proxy';

/** One real Weir for a spec file. Clients reach it through a proxy that each test finds clean. */
export function useWeir() {
  const setting = {
    server: undefined,
    proxy: undefined,
    reported: [],
    client: (options = {}) =>
      new Weir({
        url: setting.proxy.url,
        token: ADMIN_TOKEN,
        timeoutMs: 20_000,
        onError: (error) => setting.reported.push(error),
        ...options,
      }),
    keyWith: (limits = [budget(10_000)], fields = {}, tenant = {}) =>
      setting.server.api.createKey({ limits, ...fields }, tenant),
    balanceOf: async (key) =>
      (await setting.server.api.get(`/v1/keys/${key.id}/balance`)).body.limits[0],
  };
  beforeAll(async () => {
    setting.server = await startWeirProcess({ env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' } });
    setting.proxy = await startFaultyProxy(setting.server.url);
  });
  beforeEach(() => {
    Object.assign(setting.proxy, { requests: [], faults: [] });
    setting.reported = [];
  });
  afterAll(() => Promise.all([setting.proxy.stop(), setting.server.stop()]));
  return setting;
}
