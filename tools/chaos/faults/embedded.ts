import { setTimeout as sleep } from 'node:timers/promises';
import { randomUUID } from 'node:crypto';
import type { ApiClient } from '../../testing/api-client';
import { faultsOf } from './fault';

const IMPORTED_KEYS = 1000;

export const EMBEDDED_FAULTS = faultsOf('process', [
  {
    name: 'Embedded Weir is killed during an import',
    async inject(deployment, ms) {
      const [victim] = deployment.serving;
      const { id } = await victim.api.create('/v1/tenants', { name: 'Importer' });
      const send = (api: ApiClient, rows: object[], query = '') =>
        api.post(`/v1/keys/import?tenantId=${id}${query}`, rows).expect(200);
      const files: object[][] = [];
      const keepImporting = async () => {
        for (;;) {
          const row = () => ({ name: 'Key', key: randomUUID() });
          files.push(Array.from({ length: IMPORTED_KEYS }, row));
          await send(victim.api, files.at(-1));
        }
      };
      const importing = keepImporting().catch((error: unknown) => {
        if (!victim.killedAt) throw error;
      });
      await Promise.all([importing, sleep(ms).then(() => deployment.kill(victim))]);
      await deployment.addProcess();

      // An import that was answered is whole, and the last is whole or absent.
      for (const rows of files) {
        const { skipped } = (await send(deployment.serving[0].api, rows, '&dryRun=true')).body;
        if (skipped === IMPORTED_KEYS || (skipped === 0 && rows === files.at(-1))) continue;
        throw new Error(`An import of ${IMPORTED_KEYS} keys has left ${skipped}`);
      }
    },
  },
]);
