import { makeEmptyDatabase } from './empty-database';
import { startPostgres } from './postgres-server';
import { findProgram } from './programs.mjs';
import { startRedis } from './redis-server';

/** One Postgres and one Redis for all the tests that do not break them. */
export default async function startSharedServers() {
  // Far from UTC and from Postgres's zone, so that a result that depends on either shows.
  process.env.TZ = 'Pacific/Chatham';
  const postgres =
    findProgram('postgres') && (await startPostgres({ fsync: 'off', max_connections: '200' }));
  const redis = findProgram('redis') && (await startRedis());
  if (postgres) process.env.TEST_POSTGRES_URL = postgres.url;
  if (redis) process.env.TEST_REDIS_URL = redis.url;
  if (process.env.TEST_EVERYTHING) process.env.TEST_EMPTY_DATABASE = await makeEmptyDatabase();
  globalThis.sharedServers = [postgres, redis].filter(Boolean);
}
