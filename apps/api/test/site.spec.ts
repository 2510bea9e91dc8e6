import { createHash } from 'node:crypto';
import supertest from 'supertest';
import { startWeir, type Weir } from './harness';

describe('serving the dashboard', () => {
  let weir: Weir;
  beforeAll(async () => {
    weir = await startWeir();
  });
  afterAll(() => weir.stop());
  const get = (path: string) => supertest(weir.url).get(path).accept('text/html');

  test('a page may run its own inline scripts and no others', async () => {
    const { headers, text } = await get('/keys/detail/?id=key_1').expect(200);
    const allowed = headers['content-security-policy'].match(/script-src ([^;]+)/)![1].split(' ');
    const hashes = [...text.matchAll(/<script[^>]*>([^<]+)<\/script>/g)].map(
      ([, script]) => `'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    );
    expect(hashes).not.toEqual([]);
    expect(allowed).toEqual(["'self'", ...hashes]);
    expect(headers).toMatchObject({
      'cache-control': 'no-cache',
      'x-content-type-options': 'nosniff',
      'x-frame-options': 'DENY',
    });
  });

  test('scripts are compressed and cached for good', async () => {
    const script = (await get('/')).text.match(/\/_next\/static\/[^"]+\.js/)![0];
    const { headers } = await get(script).set('accept-encoding', 'gzip').expect(200);
    expect(headers['cache-control']).toContain('immutable');
    expect(headers['content-encoding']).toBe('gzip');
    expect(headers['content-type']).toContain('javascript');
  });

  test('a missing slash is added, and a missing page is a page', async () => {
    await get('/keys?status=active').expect(308).expect('location', '/keys/?status=active');
    await get('/nowhere/').expect(404).expect('content-type', /html/);
  });

  test('files outside the dashboard are not served', async () => {
    await get('/..%2fweir.mjs').expect(404);
  });

  test("the API keeps its own 404, and has none of the pages' headers", async () => {
    const { body, headers } = await get('/v1/nowhere').expect(404);
    expect(body.code).toBe('not_found');
    expect(headers['content-security-policy']).toBeUndefined();
  });
});
