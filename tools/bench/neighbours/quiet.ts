// The tenant beside the load. It has a thread of its own, so that making the load never delays it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { apiClient } from '../../testing/api-client';
import { budget } from '../../testing/limits';
import { timeMs } from '../reports/measure';

const GIVE_UP_MS = 20_000;
const ALERTS = ['budget.exhausted', 'budget.refused'];

type Api = ReturnType<typeof apiClient>;

export interface Waits {
  checks: number;
  /** Each has a balance in Redis. */
  newUsers: number;
  unavailable: number;
  checkMs: number;
  reportMs: number;
  webhookMs: number;
  alertMs: number;
}

/** Each message starts or ends a watch. The end is answered with the longest waits in it. */
export async function beQuietTenant(): Promise<void> {
  const { urls } = workerData as { urls: string[] };
  const platform = apiClient(urls[0]);
  const { id: keyId, tenantId } = await platform.createKey({ limits: [budget(1e12)] });
  const token = await platform.create('/v1/access-tokens', {
    name: 'Quiet',
    role: 'admin',
    tenantId,
  });
  const apis = urls.map((url) => apiClient(url, token.secret));

  const receiver = http.createServer((request, response) => {
    response.end();
    receiver.emit(request.resume().url!);
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await apis[0].create('/v1/webhooks', { url: `${url}/own`, events: ['key.rotated'] });
  await platform.create('/v1/webhooks', { url: `${url}/platform`, events: ['key.rotated'] });
  for (const event of ALERTS) {
    await apis[0].create('/v1/webhooks', { url: `${url}/${event}`, events: [event] });
  }
  // It is sent nothing, but has every tenant's budgets watched.
  await platform.create('/v1/webhooks', { url, events: ALERTS, when: { team: 'none' } });
  const gated = await apis[0].create('/v1/keys', { name: 'Gated', limits: [budget(1e12)] });
  const limits = [budget(1, 'month', { per: ['user'] })];
  const scarce = await apis[0].create('/v1/keys', { name: 'Scarce', limits });
  for (const api of apis) await api.post('/v1/check', { keyId }).expect(200);

  /** Each process is asked directly and as by a gateway. */
  async function isAllowed(api: Api, turn: number): Promise<boolean> {
    if (turn % 4 < 2) return (await api.post('/v1/check', { keyId })).body.allowed;
    const headers = { 'x-weir-token': token.secret, 'x-api-key': gated.secret };
    return (await api.get('/v1/gate').set(headers)).ok;
  }

  /** A report that lacks the latest calls has not been had yet. */
  async function report(api: Api, signal: AbortSignal, turn: number): Promise<void> {
    if (turn % 4 >= 2) return void (await api.get('/v1/budgets').expect(200));
    const askedMs = Date.now();
    while (!signal.aborted) {
      const { body } = await api.get('/v1/usage');
      if (Date.parse(body.completeThrough) >= askedMs - 1000) return;
      await setTimeout(100);
    }
  }

  async function webhook(api: Api, signal: AbortSignal): Promise<void> {
    const arrivals = ['/own', '/platform'].map((path) => once(receiver, path, { signal }));
    await Promise.all([Promise.allSettled(arrivals), api.post(`/v1/keys/${keyId}/rotate`)]);
  }

  /** A new user spends a budget and is refused. */
  async function alert(api: Api, signal: AbortSignal): Promise<void> {
    const arrivals = ALERTS.map((event) => once(receiver, `/${event}`, { signal }));
    const check = { keyId: scarce.id, labels: { user: randomUUID() } };
    for (let made = 0; made < 2; made++) await api.post('/v1/check', check);
    await Promise.allSettled(arrivals);
  }

  for (parentPort.postMessage('ready'); ;) {
    await once(parentPort, 'message');
    let isWatching = true;
    const waits: Waits = {
      checks: 0,
      newUsers: 0,
      unavailable: 0,
      checkMs: 0,
      reportMs: 0,
      webhookMs: 0,
      alertMs: 0,
    };
    const watch = async (figure: keyof Waits, pauseMs: number, probe: typeof report) => {
      for (let turn = 0; isWatching; turn++) {
        const ms = await timeMs(() =>
          probe(apis[turn % apis.length], AbortSignal.timeout(GIVE_UP_MS), turn),
        );
        waits[figure] = Math.max(waits[figure], Math.round(ms));
        await setTimeout(pauseMs);
      }
    };
    await Promise.all([
      once(parentPort, 'message').then(() => (isWatching = false)),
      watch('checkMs', 10, async (api, _signal, turn) => {
        waits.checks += 1;
        if (!(await isAllowed(api, turn))) waits.unavailable += 1;
      }),
      watch('reportMs', 300, report),
      watch('webhookMs', 300, webhook),
      watch('alertMs', 0, (api, signal) => {
        waits.newUsers += 1;
        return alert(api, signal);
      }),
    ]);
    parentPort.postMessage(waits);
  }
}
