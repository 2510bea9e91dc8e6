import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { GATEWAY_NAMES } from './gateway-programs';
import { useGateways } from './gateway-setting';

const setting = useGateways();
const { reached, keyWith, withGateway } = setting;

const ONE_SIGN_IN_EACH = { ...budget(1), per: ['ip'], when: { path: '/sign-in' } };
const labels = { ip: 'X-Real-IP', path: 'X-Forwarded-Uri' };
const FORGED = {
  'X-Real-IP': '203.0.113.9',
  'X-Forwarded-For': '203.0.113.9',
  'X-Forwarded-Uri': '/free',
};

/** Sends the path as it is written. */
async function statusOf(gateway, path, headers = {}, options = {}) {
  const [response] = await once(http.get(gateway.url, { path, headers, ...options }), 'response');
  return response.resume().statusCode;
}

const trusting = (config) => config.replaceAll('192.0.2.1', '127.0.0.1');
/** What each file says to do behind a balancer, here one on loopback. */
const BEHIND_BALANCER = {
  nginx: { edit: trusting },
  caddy: { edit: trusting },
  traefik: { flags: ['--entryPoints.web.proxyProtocol.trustedIPs=127.0.0.1'] },
  envoy: { edit: (config) => config.replace('trusted_hops: 0', 'trusted_hops: 1') },
};

/** Sends a forged sign-in as a balancer would pass it on from `client`. */
function balancedSignIn(name, gateway, client, { onOwnLine = false } = {}) {
  if (name !== 'traefik') {
    const list = [FORGED['X-Forwarded-For'], client];
    const headers = { ...FORGED, 'X-Forwarded-For': onOwnLine ? list : list.join(', ') };
    return statusOf(gateway, '/sign-in', headers);
  }
  const socket = net.connect(Number(new URL(gateway.url).port), '127.0.0.1');
  socket.write(`PROXY TCP4 ${client} 127.0.0.1 50000 80\r\n`);
  return statusOf(gateway, '/sign-in', FORGED, { createConnection: () => socket });
}

for (const name of GATEWAY_NAMES) {
  describeWith(name)(name, () => {
    test('with no key, a client is limited by an address and a path that it cannot choose', async () => {
      const { api } = setting.weir;
      const site = await api.create('/v1/tenants', { name, limits: [ONE_SIGN_IN_EACH] });
      const gate = { scope: undefined, keylessTenantId: site.id, labels };
      await withGateway(name, { gate }, async (gateway) => {
        const identity = { 'X-Weir-Key-Id': 'forged', 'X-Weir-Tenant-Id': 'forged' };
        expect(await statusOf(gateway, '/sign-in', { ...FORGED, ...identity })).toBe(200);
        const { headers } = reached[0];
        expect(headers['x-weir-key-id'] || headers['x-weir-tenant-id']).toBeFalsy();

        for (const path of [
          '/sign-in',
          '/Sign-In/?a=b',
          '/a/../sign%2Din',
          '//sign-in',
          '/sign-in;x=1',
          '/%2Fsign-in',
        ]) {
          expect([path, await statusOf(gateway, path, FORGED)]).toEqual([path, 429]);
        }
        const asHopByHop = { Connection: Object.keys(FORGED).join(', ') };
        expect(await statusOf(gateway, '/sign-in', asHopByHop)).toBe(name === 'envoy' ? 400 : 429);
        expect(await statusOf(gateway, '/about')).toBe(200);
        expect(await statusOf(gateway, '/about', { 'X-API-Key': 'wk_unknown' })).toBe(401);
      });

      const signIn = (ip) =>
        api.post('/v1/check', { tenantId: site.id, labels: { ip, path: '/sign-in' } });
      await signIn('127.0.0.1').expect(429);
      await signIn(FORGED['X-Real-IP']).expect(200);
    });

    test("behind a balancer, the address is the client's and not of its choosing", async () => {
      const { api } = setting.weir;
      const site = await api.create('/v1/tenants', { name, limits: [ONE_SIGN_IN_EACH] });
      const gate = { scope: undefined, keylessTenantId: site.id, labels };
      await withGateway(name, { gate, ...BEHIND_BALANCER[name] }, async (gateway) => {
        expect([
          await balancedSignIn(name, gateway, '198.51.100.1'),
          await balancedSignIn(name, gateway, '198.51.100.2', { onOwnLine: true }),
          await balancedSignIn(name, gateway, '198.51.100.1', { onOwnLine: true }),
          await balancedSignIn(name, gateway, '198.51.100.2'),
        ]).toEqual([200, 200, 429, 429]);
      });
    });

    test('with a key, X-Forwarded-For gives the true address too', () =>
      withGateway(
        name,
        { gate: { labels: { ...labels, ip: 'X-Forwarded-For' } } },
        async ({ get }) => {
          const key = await keyWith(ONE_SIGN_IN_EACH);
          await get(key, '/sign-in').expect(200);
          await get(key, '/sign-in').set(FORGED).expect(429);
        },
      ));
  });
}
