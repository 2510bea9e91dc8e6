import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { startRedis } from '@weir/testing/redis-server';
import { type Env, freshStores } from '@weir/testing/stores';
import { startProxy } from '@weir/testing/tcp-proxy';
import { until } from '@weir/testing/until';
import { startWeirProcess } from '@weir/testing/weir-process';
import { decided, settlesAt, totalsOf } from '../accounts';

/** A process that reaches one of its stores through a proxy. */
async function startBehindProxy(stores: Env, setting: string) {
  const proxy = await startProxy(Number(new URL(stores[setting]).port));
  const weir = await startWeirProcess({
    stores,
    env: { [setting]: proxy.urlFor(stores[setting]) },
  });
  void weir.exited.then(proxy.close);
  return { weir, proxy };
}

describeWith('postgres', 'redis')('when a process dies', () => {
  it('counts usage once if the writer dies before its commit, and after it', async () => {
    const stores = await freshStores();
    let key;
    for (const commitReachesPostgres of [false, true]) {
      const { weir, proxy } = await startBehindProxy(stores, 'DATABASE_URL');
      key ??= await weir.api.createKey({ limits: [budget(1000, 'lifetime')] });
      await weir.api.get(`/v1/usage?keyId=${key.id}`).expect(200);
      let committing = false;
      proxy.onRequest = (bytes, connection) => {
        connection.noted ||= bytes.includes('INSERT INTO usage_deltas');
        if (!connection.noted || !bytes.includes('COMMIT')) return 'pass';
        committing = true;
        return commitReachesPostgres ? 'pass' : 'drop';
      };
      let committed = false;
      proxy.onReply = (_bytes, connection) => {
        committed ||= committing && connection.noted === true;
        return committing && connection.noted ? 'drop' : 'pass';
      };
      await weir.api
        .post('/v1/check/batch', { checks: Array(125).fill({ key: key.secret, cost: 2 }) })
        .expect(200);
      await until(() => (commitReachesPostgres ? committed : committing));
      await weir.stop('SIGKILL');
    }

    const survivor = await startWeirProcess({ stores });
    expect(await totalsOf(survivor.api, key)).toMatchObject({
      allowed: 250,
      cost: { permits: 500 },
    });
    await settlesAt(survivor.api, key, 500);
    await survivor.stop();
  });

  it('obeys a change whose process died between its commit and its fence', async () => {
    const stores = await freshStores();
    const [{ weir, proxy }, survivor] = await Promise.all([
      startBehindProxy(stores, 'REDIS_URL'),
      startWeirProcess({ stores }),
    ]);
    const key = await survivor.api.createKey();
    await survivor.api.post('/v1/check', { key: key.secret }).expect(200);

    proxy.onRequest = () => 'drop';
    const revoking = weir.api.post(`/v1/keys/${key.id}/revoke`).catch(() => 'no answer');
    await until(
      async () => (await survivor.api.get(`/v1/keys/${key.id}`)).body.status === 'revoked',
    );
    await weir.stop('SIGKILL');
    expect(await revoking).toBe('no answer');
    await until(
      async () => (await decided(survivor.api, { key: key.secret })).code === 'key_revoked',
    );
    await survivor.stop();
  });

  it('logs an outage once, and serves while it drains', async () => {
    const redis = await startRedis();
    const stores = { ...(await freshStores()), REDIS_URL: redis.url };
    const weir = await startWeirProcess({
      stores,
      env: { WEIR_REDIS_TIMEOUT_MS: '500', WEIR_DRAIN_MS: '2000' },
    });
    const key = await weir.api.createKey();

    await redis.kill();
    for (let call = 0; call < 50; call++)
      await weir.api.post('/v1/check', { key: key.secret }).expect(503);
    expect(weir.output().match(/"level":"warn".*Redis is failing/g)).toHaveLength(1);
    await redis.start();
    await decided(weir.api, { key: key.secret });

    weir.signal('SIGTERM');
    await weir.printed(/Shutting down/);
    await weir.api.get('/healthz').expect(503);
    await weir.api
      .post('/v1/check', { key: key.secret })
      .set('connection', 'keep-alive')
      .expect(200)
      .expect('connection', 'close');
    expect(await weir.exited).toBe(0);
    await redis.destroy();
  });
});
