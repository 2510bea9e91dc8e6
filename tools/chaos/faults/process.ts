import { faultsOf, type Fault } from './fault';

export const PROCESS_FAULTS = faultsOf('process', [
  {
    name: 'A process is killed',
    async inject(deployment) {
      await deployment.kill(deployment.serving[0]);
      await deployment.addProcess();
    },
  },
  {
    name: 'A process is restarted',
    async inject(deployment) {
      const [leaving] = deployment.remove(deployment.serving[0]);
      await leaving.stop();
      await deployment.addProcess();
    },
  },
]);

export const BLACKOUT: Fault = {
  name: 'Redis and every process are killed together',
  strikes: ['redis', 'process'],
  losesState: true,
  async inject(deployment) {
    const { redis } = deployment;
    const victims = [...deployment.serving];
    await Promise.all([...victims.map(deployment.kill), redis.kill()]);
    await redis.start();
    await Promise.all(victims.map(deployment.addProcess));
  },
};
