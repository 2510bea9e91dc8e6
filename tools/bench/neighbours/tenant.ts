import type { WeirProcess } from '../../testing/weir-process';

export type Tenant = Awaited<ReturnType<typeof createTenant>>;

/** A tenant with an admin's token of its own, whose requests go to each process in turn. */
export async function createTenant(processes: WeirProcess[], name: string) {
  const platform = processes[0].api;
  const { id } = await platform.create('/v1/tenants', { name, timeZone: 'Europe/Berlin' });
  const { secret } = await platform.create('/v1/access-tokens', {
    name,
    role: 'admin',
    tenantId: id,
  });
  const api = platform.as(secret);
  const byToken: object = { authorization: `Bearer ${secret}` };
  let sent = 0;

  const tenant = {
    id,
    api,
    /** How often `send` has got each status. */
    statuses: {} as Record<number, number>,
    signal: undefined as AbortSignal | undefined,

    /** Answers the status, and drops the body as it comes. */
    async send(method: string, path: string, body?: string, credential = byToken) {
      const response = await fetch(processes[sent++ % processes.length].url + path, {
        method,
        headers: { 'content-type': 'application/json', ...credential },
        body,
        signal: tenant.signal && AbortSignal.any([tenant.signal]),
      });
      await response.body?.pipeTo(new WritableStream());
      tenant.statuses[response.status] = (tenant.statuses[response.status] ?? 0) + 1;
      return response.status;
    },

    keyWith: async (limits: object[]): Promise<string> =>
      (await api.create('/v1/keys', { name: 'Key', limits })).id,

    async portalCookie(): Promise<string> {
      const { url } = await platform.create(`/v1/tenants/${id}/portal-links`, {});
      const opened = await fetch(`${processes[0].url}/v1/portal/open`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ token: new URL(url).hash.slice(1) }),
      });
      return opened.headers.getSetCookie()[0].split(';')[0];
    },
  };
  return tenant;
}
