import type { CheckRequest } from '@weir/contracts';
import type { Jobs } from '../../platform/jobs/jobs';
import type { DemoApi } from './demo-api';
import type { Sender } from './sample-data';

export const TRAFFIC_MINUTES = 60;
const TICK_MS = 250;

function checksOf(sender: Sender, second: number): CheckRequest[] {
  const length = Math.floor(
    ((sender.pace(second) * TICK_MS) / 1000) * (0.5 + Math.random()) + Math.random(),
  );
  return Array.from({ length }, () => ({ keyId: sender.keyId, ...sender.call?.() }));
}

/** Sends the samples' calls until TRAFFIC_MINUTES have passed, or Weir stops. */
export function startTraffic(api: DemoApi, senders: Sender[], jobs: Jobs): void {
  const startedMs = performance.now();
  jobs.repeat('Demo traffic', TICK_MS, async () => {
    const second = (performance.now() - startedMs) / 1000;
    if (second > TRAFFIC_MINUTES * 60) return;
    const checks = senders.flatMap((sender) => checksOf(sender, second));
    if (checks.length > 0) await api.send('POST', '/v1/check/batch', { checks });
  });
}
