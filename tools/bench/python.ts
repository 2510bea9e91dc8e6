// npm run bench:python -- [--rounds 5] [--seconds 5]
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { startPostgres } from '../testing/postgres-server';
import { TOOLBOXES_DIR } from '../testing/programs.mjs';
import { startRedis } from '../testing/redis-server';
import { install } from './decisions/installation';

const KEYS = 1000;

const [postgres, redis] = await Promise.all([startPostgres({}), startRedis()]);
try {
  const weir = await install(postgres.url, redis.url, KEYS);
  try {
    const python = path.join(TOOLBOXES_DIR, 'python/bin/python');
    execFileSync(python, ['-B', 'tools/bench/python_callers.py', ...process.argv.slice(2)], {
      input: weir.keys.join('\n'),
      env: { PYTHONPATH: 'libs/sdk-python/src', WEIR_URL: weir.url, WEIR_TOKEN: weir.token },
      stdio: ['pipe', 'inherit', 'inherit'],
    });
  } finally {
    await weir.stop();
  }
} finally {
  await Promise.all([postgres.destroy(), redis.destroy()]);
}
