import { type ChangesSince, readChangesSince } from '../catalog/changes/change-log';
import { allOrFirstFailure } from '../platform/jobs/waiting';
import type { Recovery } from './recovery/recovery';
import type { Stores } from './stores';

/**
 * Brings committed changes to the engine, which then refuses to decide by older limits. Rejects
 * unless every shard has reached the revision that Postgres had at the call.
 */
export async function raiseFence({ engine, pool }: Stores, recovery: Recovery): Promise<void> {
  const reads = new Map<number, Promise<ChangesSince>>();
  const readOnce = (since: number): Promise<ChangesSince> => {
    if (!reads.has(since)) reads.set(since, readChangesSince(pool, since));
    return reads.get(since)!;
  };

  await allOrFirstFailure(
    engine.shards.map(async (shard) => {
      let status = await engine.status(shard);
      if (!status.ready) {
        await recovery.recover(shard);
        status = await engine.status(shard);
      }
      const { revision, changes } = await readOnce(status.fence ?? 0);
      if (!changes) return recovery.recover(shard, status.epoch);
      if (changes.length > 0 && (await engine.raiseFence(shard, changes)) < revision) {
        throw new Error('Redis lost its state during a change');
      }
    }),
  );
}
