import { Weir } from '@weir/sdk';
import { bucket, budget } from '../../testing/limits';
import { ADMIN_TOKEN } from '../../testing/stores';
import { until } from '../../testing/until';
import { callConcurrently } from '../decisions/loads';
import { peakMegabytes } from '../decisions/resources';

const RECORD_CAP = 50_000;
const LABEL_VALUES = 1_000_000;

export const clientOf = ({ url }) => new Weir({ url, token: ADMIN_TOKEN, timeoutMs: 30_000 });

async function bytesIn(redis, ...names: string[]): Promise<number> {
  let bytes = 0;
  for (const name of names) {
    for (const key of await redis.send('keys', `weir:*:${name}`)) {
      bytes += await redis.send('memory', 'usage', key, 'samples', 0);
    }
  }
  return bytes;
}

/** Runs one tenant past its cap of records, with charges and then with settled reservations. */
export async function records({ redis, start }) {
  const weir = await start({ WEIR_MAX_RECORDS: String(RECORD_CAP) });
  const sdk = clientOf(weir);
  const limits = [bucket(1e6, 1e6, 1000), budget(1e9)];
  const { id, secret: key } = await weir.api.createKey({ limits }, { limits: [budget(1e12)] });
  const ways = {
    charges: () => sdk.charge({ key, cost: 1 }),
    reservations: async () => sdk.settle((await sdk.reserve({ key, ttlMs: 60_000 })).reservationId),
  };

  const results = { made: 0 };
  for (const [name, call] of Object.entries(ways)) {
    let [calls, seconds] = [0, 0];
    while (calls < 1.2 * RECORD_CAP) {
      const load = await callConcurrently(256, 2, call);
      [calls, seconds] = [calls + load.calls, seconds + load.seconds];
    }
    const [stored] = await redis.send('keys', 'weir:*:records');
    const bytes = await bytesIn(redis, 'records', 'due', 'brief', 'lasting');
    const bytesEach = Math.round(bytes / (await redis.send('hlen', stored)));
    results[name] = { perSecond: Math.round(calls / seconds), bytesPerRecord: bytesEach };
    results.made += calls;
  }
  return { ...results, reported: (await sdk.usage.get({ keyId: id })).totals.cost.permits };
}

/** A million label values, each seen once, while another tenant goes on calling. */
export async function labels({ redis, start }) {
  const weir = await start();
  const [sdk, bystander] = [clientOf(weir), clientOf(weir)];
  const [flooded, other] = [
    await weir.api.createKey({
      limits: [budget(10, 'month', { name: 'user-monthly', per: ['user'] })],
    }),
    await weir.api.createKey({ limits: [bucket(5, 5, 1000, { name: 'sign-in', per: ['ip'] })] }),
  ];

  let seen = 0;
  const others = { calls: 0, slowestMs: 0 };
  const watching = (async () => {
    while (seen < LABEL_VALUES) {
      const startedAt = performance.now();
      const labels = { ip: `host ${others.calls++}` };
      if (!(await bystander.check({ key: other.secret, labels })).allowed)
        throw new Error('Refused');
      others.slowestMs = Math.max(others.slowestMs, Math.round(performance.now() - startedAt));
    }
  })();
  const peaksMb = [];
  while (seen < LABEL_VALUES) {
    const checks = Array.from({ length: 500 }, (_, index) => {
      return sdk.check({ key: flooded.secret, labels: { user: `u_${seen + index}` } });
    });
    if ((await Promise.all(checks)).some(({ allowed }) => !allowed)) throw new Error('Refused');
    seen += checks.length;
    if (seen % (LABEL_VALUES / 4) === 0) peaksMb.push(Math.round(peakMegabytes(weir.pid)));
  }
  await watching;

  const [detached] = await redis.send('keys', 'weir:*:detached');
  const bytes = (await bytesIn(redis, 'detached')) / (await redis.send('hlen', detached));
  const restingAt = performance.now();
  await until(async () => {
    // An idle Weir sweeps less often.
    await sdk.check({ key: flooded.secret, labels: { user: 'u_0' } });
    // A tenant's count goes with its last balance.
    return !(await redis.send('hexists', detached, `#${other.tenantId}/`));
  }, 300_000);
  const bucketsGoneAfterSeconds = Math.round((performance.now() - restingAt) / 1000);
  return { bytesPerBalance: Math.round(bytes), peaksMb, others, bucketsGoneAfterSeconds };
}
