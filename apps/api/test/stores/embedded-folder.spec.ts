import { startChild } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { bucket, budget } from '@weir/testing/limits';
import { embeddedStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { startWeirProcess, type WeirProcess } from '@weir/testing/weir-process';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../../../tools/testing/programs.mjs';
import { flood, settlesAt } from '../accounts';

describeWith('prlimit', 'strace')('the embedded folder', () => {
  // Too long a path for a socket.
  const dir = path.join(embeddedStores().WEIR_DATA_DIR, 'deep'.repeat(30));
  const stores = { WEIR_DATA_DIR: dir };
  let weir: WeirProcess;

  /** No write past the limit succeeds, as on a full disk. */
  const limitFileSize = (limit: number | 'unlimited') =>
    execFileSync('prlimit', ['--pid', String(weir.pid), `--fsize=${limit}:`]);

  beforeAll(async () => {
    // As a kill during the first start leaves it.
    fs.mkdirSync(path.join(dir, 'postgres/base/1'), { recursive: true });
    fs.writeFileSync(path.join(dir, 'postgres/PG_VERSION'), '');
    fs.writeFileSync(path.join(dir, 'postgres/base/1/1259'), '');
    weir = await startWeirProcess({ stores });
  }, 120_000);
  afterAll(() => weir.stop('SIGKILL'));

  it('is made anew if it was never finished', async () => {
    expect(weir.output()).toContain('was never finished');
    await weir.api.get('/readyz').expect(200);
  });

  it('stays with a process that is paused', async () => {
    weir.signal('SIGSTOP');
    try {
      await expect(startWeirProcess({ stores })).rejects.toThrow(
        /another Weir process is using it/,
      );
    } finally {
      weir.signal('SIGCONT');
    }
    await weir.api.createKey();
  });

  it('flushes each call before its answer, and each commit', async () => {
    const key = await weir.api.createKey();
    const args = ['-f', '-y', '-e', 'trace=fsync,fdatasync', '-p', String(weir.pid)];
    const trace = startChild(findProgram('strace'), args);
    await trace.printed(/attached/);
    for (let turn = 0; turn < 20; turn++) {
      await weir.api.post('/v1/check', { key: key.secret }).expect(200);
      await weir.api.create('/v1/tenants', { name: 'Tenant' });
    }
    await trace.stop();
    for (const flushed of [/\/journal\/\d+>/g, /\/pg_wal\/\w+>/g]) {
      expect(trace.output().match(flushed)?.length).toBeGreaterThanOrEqual(20);
    }
  });

  /** Fills the disk under callers, and answers how many calls they were allowed. */
  async function fillDisk() {
    const limits = [budget(300, 'lifetime'), bucket(300, 1, 86_400_000)];
    const key = await weir.api.createKey({ limits }, { onOutage: 'local' });
    const check = () => weir.api.post('/v1/check', { key: key.secret });
    await check().expect(200);
    const flooding = flood([weir.api], { key: key.secret }, 200);
    await check().expect(200);
    // Room for half a write, and no more.
    const segment = fs.readdirSync(path.join(dir, 'journal')).at(-1);
    limitFileSize(fs.statSync(path.join(dir, 'journal', segment)).size + 100);
    const { ok = 0, ...refused } = await flooding;
    expect(Object.keys(refused)).toEqual(['unavailable']);

    const { body } = await weir.api.post('/v1/tenants', { name: 'Refused' }).expect(503);
    expect(body.detail).toBe('The disk of WEIR_DATA_DIR is full.');
    await weir.api.post('/v1/charges', { key: key.secret, cost: 7 }).expect(503);
    await weir.api.get('/readyz').expect(503);
    await weir.api.get('/healthz').expect(200);
    return { key, allowed: 2 + ok };
  }

  it('refuses calls while its disk is full, charges none of them, and resumes', async () => {
    const { key, allowed } = await fillDisk();
    await weir.printed(/is full\. What cannot be stored is refused/);
    limitFileSize('unlimited');
    await until(() => weir.api.get('/readyz').expect(200), 60_000);
    const { body } = await weir.api.get(`/v1/keys/${key.id}/balance`).expect(200);
    expect(body.limits.map(({ remaining }) => 300 - remaining)).toEqual([allowed, allowed]);
    await weir.api.post('/v1/check', { key: key.secret }).expect(200);
    await settlesAt(weir.api, key, allowed + 1);
    expect((await weir.api.get('/v1/tenants').expect(200)).text).not.toContain('Refused');
  }, 120_000);

  it.each([
    ['SIGTERM', 0],
    ['SIGKILL', null],
  ] as const)(
    'has just what it allowed after %s on a full disk',
    async (signal, status) => {
      const { key, allowed } = await fillDisk();
      expect(await weir.stop(signal)).toBe(status);
      weir = await startWeirProcess({ stores });
      await settlesAt(weir.api, key, allowed);
    },
    120_000,
  );

  it('ends its process, with the reason, if its lock is taken away', async () => {
    fs.rmdirSync(path.join(dir, 'lock'));
    await weir.printed(/can no longer be used: its lock was taken away\n/);
    expect(await weir.exited).toBe(1);
  });
});
