import { Controller, Header } from '@nestjs/common';
import type { Route } from '@weir/contracts';
import { Registry } from 'prom-client';
import { Serve } from '../access/route.decorator';
import { ProblemError } from '../platform/http/problem';
import { Metrics } from '../platform/metrics';
import { Ledger } from '../sync/ledger.service';
import { Readiness } from './readiness.service';
import { Vitals } from './vitals.service';

function probe(path: string, summary: string): Route {
  return { method: 'GET', path, summary, access: 'public' };
}

@Controller()
export class HealthController {
  constructor(
    private readonly readiness: Readiness,
    private readonly metrics: Metrics,
    private readonly ledger: Ledger,
    private readonly vitals: Vitals,
  ) {}

  @Serve(probe('/healthz', 'Tell whether the process is serving'))
  live(): { status: 'ok' } {
    if (this.readiness.draining) throw new ProblemError('unavailable', 'Shutting down.');
    return { status: 'ok' };
  }

  /** Until the app has started, the server that waits for Postgres answers 503 in its place. */
  @Serve(probe('/startedz', 'Tell whether the process has started, and is serving'))
  started(): { status: 'ok' } {
    return this.live();
  }

  @Serve(probe('/readyz', 'Tell whether both stores answer'))
  async ready(): Promise<{ status: 'ok' }> {
    const failing = await this.readiness.failingStores();
    if (failing.length > 0)
      throw new ProblemError('unavailable', `Failing: ${failing.join(', ')}.`);
    return this.live();
  }

  @Serve({ ...probe('/metrics', 'Read Prometheus metrics'), access: 'monitor' })
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  async read(): Promise<string> {
    await Promise.all([this.ledger.measureLag(), this.vitals.measure()]);
    return this.metrics.read();
  }
}
