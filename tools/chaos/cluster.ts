import { CLUSTER_SHARDS, shardOf } from '../../libs/engine/src/redis/shards';
import { startCluster } from '../testing/redis-topologies';
import { until } from '../testing/until';

export const isPrimary = async (node) => (await node.send('role'))[0] === 'master';

/** A cluster whose roles and slots move, and the means to find one tenant's primary in it. */
export async function startChangingCluster() {
  const cluster = await startCluster();
  const { primaries } = cluster;
  const nodes = [...primaries, cluster.replica];
  let targetKey: string;

  async function readRoles() {
    const roles = await Promise.all(nodes.map(isPrimary));
    primaries.splice(0, Infinity, ...nodes.filter((_, index) => roles[index]));
    return primaries.length === nodes.length - 1;
  }

  return {
    ...cluster,
    settings: {
      ...cluster.settings,
      // As the user who may not run INFO.
      REDIS_URL: primaries.map(({ hostedUrl }) => hostedUrl.replace('redis:', 'rediss:')).join(),
    },
    replica: () => nodes.find((node) => !primaries.includes(node)),
    /** Makes a tenant the target of the next fault, and answers its primary. */
    async target(tenantId: string) {
      targetKey = `{${shardOf(tenantId, CLUSTER_SHARDS)}}`;
      await until(readRoles);
      // Any other node answers MOVED.
      const asked = () => primaries.map((node) => node.send('exists', targetKey).then(() => node));
      return until(() => Promise.any(asked()));
    },
    moveTargetFrom: (from) =>
      cluster.moveSlotOf(
        targetKey,
        from,
        primaries.find((node) => node !== from),
      ),
  };
}
