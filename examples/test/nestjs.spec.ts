import { budget } from '@weir/testing/limits';
import { startWeirProcess } from '@weir/testing/weir-process';
import supertest from 'supertest';
import { runExample } from './run-example';

let weir, example, app;
beforeAll(async () => {
  weir = await startWeirProcess();
  const { secret } = await weir.api.create('/v1/access-tokens', { name: 'App', role: 'enforce' });
  example = runExample('nestjs', { WEIR_URL: weir.url, WEIR_TOKEN: secret, APP_PORT: '0' });
  app = supertest((await example.printed(/curl -i (\S+)\/search/))[1]);
});
afterAll(() => Promise.all([example.stop(), weir.stop()]));

test('guards each route as its README says', async () => {
  const metadata = { tier: 'trial' };
  const key = await weir.api.createKey({ limits: [budget(6)], scopes: ['export'], metadata });
  const unscoped = await weir.api.createKey();

  await app.get('/health').expect(200);
  await app.get('/search').expect(401);
  await app.post('/exports').set('X-API-Key', unscoped.secret).expect(403);
  await app
    .get('/search')
    .set('X-API-Key', key.secret)
    .expect(200, { results: [], keyId: key.id, tenantId: key.tenantId, metadata });
  await app.post('/exports').set('X-API-Key', key.secret).expect(201).expect('RateLimit', /r=0/);
  await app.get('/search').set('X-API-Key', key.secret).expect(429).expect('Retry-After', /^\d+$/);
});
