/** On one Redis everything is one shard, so that a batch is never split. */
export const SINGLE_SHARD = ['main'];

/**
 * Hash tags whose slots lie evenly over a cluster's 16,384. Stored state depends on this list
 * and on `shardOf`, so neither may ever change.
 */
export const CLUSTER_SHARDS = [
  's14',
  's167',
  's21',
  's36',
  's65',
  's2',
  's134',
  's47',
  's15',
  's212',
  's20',
  's37',
  's64',
  's3',
  's51',
  's122',
  's172',
  's165',
  's23',
  's34',
  's67',
  's0',
  's52',
  's45',
  's17',
  's164',
  's22',
  's39',
  's66',
  's71',
  's53',
  's44',
];

/** By the FNV-1a hash of the tenant's id. */
export function shardOf(tenantId: string, shards: readonly string[]): string {
  if (shards.length === 1) return shards[0]!;
  let hash = 0x811c9dc5;
  for (let index = 0; index < tenantId.length; index++) {
    hash = Math.imul(hash ^ tenantId.charCodeAt(index), 0x01000193);
  }
  return shards[(hash >>> 16) % shards.length]!;
}
