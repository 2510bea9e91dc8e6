import supertest from 'supertest';
import { ADMIN_TOKEN } from './stores';

export type ApiClient = ReturnType<typeof apiClient>;

/** Requests to a running Weir with one access token, by default the platform admin's. */
export function apiClient(url: string, token: string = ADMIN_TOKEN) {
  const send = (method: 'get' | 'post' | 'patch' | 'delete') => (path: string, body?: object) => {
    const request = supertest(url)[method](path);
    return request.auth(token, { type: 'bearer' }).send(body);
  };
  const client = {
    get: send('get'),
    post: send('post'),
    patch: send('patch'),
    delete: send('delete'),
    as: (otherToken: string) => apiClient(url, otherToken),
    /** POSTs, insists on 201, and answers the resource. */
    async create(path: string, body: object) {
      const response = await client.post(path, body);
      if (response.status !== 201) throw new Error(`${path}: ${response.status} ${response.text}`);
      return response.body;
    },
    /** A key in a tenant of its own. */
    async createKey(key: object = {}, tenant: object = {}) {
      const { id } = await client.create('/v1/tenants', { name: 'Tenant', ...tenant });
      return client.create('/v1/keys', { tenantId: id, name: 'Key', ...key });
    },
  };
  return client;
}
