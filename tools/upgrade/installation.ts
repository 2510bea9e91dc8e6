import { startChild } from '../testing/child';
import { createDatabase, runSql } from '../testing/postgres-server';
import { type Env, TEST_SETTINGS } from '../testing/stores';
import { until } from '../testing/until';
import { startWeirProcess, WEIR_BIN, type WeirProcess } from '../testing/weir-process';
import { type Format, releaseOf } from './releases';

const running: Pick<WeirProcess, 'stop'>[] = [];

async function start(bin: string, stores: Env, env: Env = {}) {
  const weir = await startWeirProcess({
    bin,
    stores,
    env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true', ...env },
  });
  running.push(weir);
  return weir;
}

export const startRelease = (format: Format, stores: Env, env?: Env) =>
  start(releaseOf(format).bin, stores, env);
export const startToday = (stores: Env) => start(WEIR_BIN, stores);

/** Starts a command that need not come to listen. */
export function launch(stores: Env, args = ['serve'], bin = WEIR_BIN) {
  const child = startChild(process.execPath, [bin, ...args], {
    env: { ...TEST_SETTINGS, ...stores },
  });
  running.push(child);
  return child;
}

/** The last line of a command that must fail. */
export async function refusalOf(...command: Parameters<typeof launch>) {
  const child = launch(...command);
  await expect(child.printed(/listening/)).rejects.toThrow('ended early');
  expect(await child.exited).toBe(1);
  return child.output().trimEnd().split('\n').at(-1);
}

export async function killEveryProcess() {
  await Promise.all(running.splice(0).map((weir) => weir.stop('SIGKILL')));
}

/** An empty database on the tests' Postgres, with their Redis or the one that `redis` names. */
export async function newStores(redis: Env = { REDIS_URL: process.env.TEST_REDIS_URL! }) {
  return { DATABASE_URL: await createDatabase(process.env.TEST_POSTGRES_URL!), ...redis };
}

/** Postgres takes a moment to notice that a process has died. */
export function disconnected({ DATABASE_URL }: Env) {
  const others = `SELECT FROM pg_stat_activity WHERE datname = current_database()
    AND backend_type = 'client backend' AND pid <> pg_backend_pid()`;
  return until(async () => (await runSql(DATABASE_URL, others)).length === 0);
}

/** Resolves once a process's reports hold everything that was decided before this call. */
export async function caughtUp({ api }: WeirProcess) {
  const since = new Date().toISOString();
  await until(async () => (await api.get('/v1/usage')).body.completeThrough > since);
}
