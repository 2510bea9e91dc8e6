import { startWeirProcess } from '@weir/testing/weir-process';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import supertest from 'supertest';
import { startGateway } from './gateway-programs';

/** A backend that ignores the method, allows any origin, and echoes what is sent over an upgraded connection. */
function createBackend(onRequest) {
  const backend = http.createServer(async (request, response) => {
    const { method, url, headers } = request;
    onRequest({ method, url, headers, body: await text(request) });
    if (url === '/accel') response.setHeader('X-Accel-Redirect', '/moved');
    response.setHeader('Access-Control-Allow-Origin', '*');
    response.writeHead(url === '/private' ? 403 : 200).end(`backend ${url}`);
  });
  return backend.on('upgrade', ({ method, url, headers }, socket) => {
    onRequest({ method, url, headers });
    socket.write('HTTP/1.1 101 Switching Protocols\r\n');
    socket.write(`Connection: Upgrade\r\nUpgrade: ${headers.upgrade}\r\n\r\n`);
    socket.on('error', () => {}).pipe(socket);
  });
}

/** One Weir and one backend for a spec file. `reached` is what the backend got during a test. */
export function useGateways() {
  const reached = [];
  const backend = createBackend((request) => reached.push(request));
  const setting = { weir: undefined, reached, used, keyWith, start, withGateway };
  beforeAll(async () => {
    setting.weir = await startWeirProcess();
    await once(backend.listen(0, '127.0.0.1'), 'listening');
  });
  afterAll(() => Promise.all([setting.weir.stop(), backend.close()]));
  beforeEach(() => void (reached.length = 0));

  async function used(key) {
    return (await setting.weir.api.get(`/v1/keys/${key.id}/balance`)).body.limits[0].used;
  }

  function keyWith(limit, fields = {}, tenant = {}) {
    return setting.weir.api.createKey({ limits: [limit], scopes: ['site'], ...fields }, tenant);
  }

  async function start(name, { gate = {}, ...overrides } = {}) {
    const fields = { name, role: 'enforce', gate: { scope: 'site', ...gate } };
    const { secret: token } = await setting.weir.api.create('/v1/access-tokens', fields);
    const hosts = {
      weirHost: new URL(setting.weir.url).host,
      backendHost: `127.0.0.1:${backend.address().port}`,
    };
    const gateway = await startGateway(name, { ...hosts, token, ...overrides });
    const get = (key, path = '/') => supertest(gateway.url).get(path).set('X-API-Key', key.secret);
    return { ...gateway, token, get };
  }

  async function withGateway(name, options, use) {
    const gateway = await start(name, options);
    try {
      await use(gateway);
    } finally {
      await gateway.stop();
    }
  }

  return setting;
}
