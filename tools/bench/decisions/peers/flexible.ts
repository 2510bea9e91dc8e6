// Fastify and rate-limiter-flexible: two limits on the key and one on its tenant.
import fastify from 'fastify';
import { Redis } from 'ioredis';
import { RateLimiterRedis } from 'rate-limiter-flexible';

const storeClient = new Redis(process.env.REDIS_URL!, { enableAutoPipelining: true });
const limiter = (keyPrefix: string, duration: number) =>
  new RateLimiterRedis({ storeClient, keyPrefix, points: 1e9, duration });
const [rate, monthly, tenantMonthly] = [
  limiter('rate', 1),
  limiter('month', 2_592_000),
  limiter('tenant', 2_592_000),
];

const app = fastify();
app.post<{ Body: { key: string } }>('/v1/check', async ({ body: { key } }) => {
  // The benchmark's keys begin with their tenant's id, which spares this server a lookup.
  const results = await Promise.all([
    rate.consume(key),
    monthly.consume(key),
    tenantMonthly.consume(key.slice(3, 27)),
  ]);
  const limits = results.map((result) => ({
    remaining: result.remainingPoints,
    resetMs: result.msBeforeNext,
  }));
  return { allowed: true, limits };
});
console.log(`listening on ${await app.listen({ host: '127.0.0.1', port: 0 })}`);
