import { until } from '../../testing/until';
import { isPrimary } from '../cluster';
import { faultsOf } from './fault';
import { inSync } from './redis';

/** On a busy machine, an election can take several tries. */
const ELECTION_PATIENCE_MS = 120_000;

export const CLUSTER_FAULTS = faultsOf('redis', [
  {
    name: 'A primary dies, and its replica takes over',
    losesState: true,
    async inject({ redis, cluster }) {
      const replica = cluster.replica();
      await replica.send('cluster', 'replicate', redis.id);
      await inSync(replica);
      // The others vote only for a replica that they know to follow the dead primary.
      const follows = new RegExp(`^${replica.id} .*slave ${redis.id}`, 'm');
      for (const node of cluster.primaries)
        await until(async () => follows.test(await node.send('cluster', 'nodes')));
      await redis.kill();
      await until(() => isPrimary(replica), ELECTION_PATIENCE_MS);
      await redis.start();
      await inSync(redis);
    },
  },
  {
    name: "A tenant's slot moves to another primary",
    inject: ({ redis, cluster }) => cluster.moveTargetFrom(redis),
  },
]);
