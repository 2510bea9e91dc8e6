import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { faultsOf } from './fault';

export const POSTGRES_FAULTS = faultsOf('postgres', [
  {
    name: 'Postgres crashes',
    async inject({ postgres }, ms) {
      await postgres.stop('SIGQUIT');
      await sleep(ms);
      await postgres.start();
    },
  },
  {
    name: 'Postgres is cut off',
    async inject({ postgresProxy }, ms) {
      postgresProxy.onRequest = postgresProxy.onReply = () => 'drop';
      await sleep(ms);
      postgresProxy.heal();
    },
  },
  {
    name: 'Postgres turns read-only',
    async inject({ postgres }, ms) {
      const client = new pg.Client(postgres.url);
      await client.connect();
      const setReadOnly = async (value: 'on' | 'off') => {
        await client.query(`ALTER SYSTEM SET default_transaction_read_only = ${value}`);
        await client.query('SELECT pg_reload_conf()');
      };
      await setReadOnly('on');
      await sleep(ms);
      await setReadOnly('off');
      await client.end();
    },
  },
]);
