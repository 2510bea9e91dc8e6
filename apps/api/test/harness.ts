import { apiClient } from '@weir/testing/api-client';
import { type Env, freshStores, TEST_SETTINGS } from '@weir/testing/stores';
import fs from 'node:fs';
import path from 'node:path';
import { createApp } from '../src/app';
import { readSettings } from '../src/platform/settings';
import { Clock } from '../src/platform/time/clock';

/** Stands still until moved, for the API and for Redis's scripts alike. */
export class ManualClock extends Clock {
  override readonly overridesRedis = true;
  private timeMs: number;

  constructor(time = '2027-01-15T12:00:00Z') {
    super();
    this.timeMs = Date.parse(time);
  }

  override nowMs() {
    return this.timeMs;
  }

  set(time: string) {
    this.timeMs = Date.parse(time);
  }

  advance(ms: number) {
    this.timeMs += ms;
  }
}

export type Weir = Awaited<ReturnType<typeof startWeir>>;

/** For faults that depend on deadlines passing. */
export const REAL_TIME = new Clock() as ManualClock;

/** Spares a new folder the making of its database, which the tests of the command go through. */
function fillIfNew({ WEIR_DATA_DIR: dir }: Env) {
  const empty = process.env.TEST_EMPTY_DATABASE;
  if (!empty || !dir || !fs.existsSync(dir) || fs.readdirSync(dir).length > 0) return;
  fs.cpSync(empty, path.join(dir, 'postgres'), { recursive: true });
}

/** Weir in this process, on a manual clock. Pass another's `stores` and `clock` to join it. */
export async function startWeir(options: { stores?: Env; env?: Env; clock?: ManualClock } = {}) {
  const stores = options.stores ?? (await freshStores());
  fillIfNew(stores);
  const clock = options.clock ?? new ManualClock();
  const env = { WEIR_LOG_LEVEL: 'error', ...TEST_SETTINGS, ...stores, ...options.env };
  const app = await createApp(readSettings(env, path.resolve('dist')), clock);
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  return { app, url, stores, clock, api: apiClient(url), stop: () => app.close() };
}
