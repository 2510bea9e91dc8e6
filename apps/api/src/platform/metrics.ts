import { Injectable } from '@nestjs/common';
import { DECISION_STATUS, type DecisionCode } from '@weir/contracts';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { RecentPeak } from './recent-peak';

/** This process's Prometheus metrics. None has a label per key or tenant. */
@Injectable()
export class Metrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];

  /** Plain numbers, as a labelled counter hashes its labels on every call. */
  readonly decisions = Object.fromEntries(
    Object.keys(DECISION_STATUS).map((code) => [code, 0]),
  ) as Record<DecisionCode, number>;

  readonly degraded = new Counter({
    name: 'weir_degraded_decisions_total',
    help: 'Decisions made from memory while Redis was away',
    registers: this.registers,
  });

  readonly latency = new Histogram({
    name: 'weir_decision_duration_seconds',
    help: 'Time to decide a request, single or batch',
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1],
    registers: this.registers,
  });

  readonly batchSize = new Histogram({
    name: 'weir_batch_size',
    help: 'Operations in one call to Redis',
    buckets: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024],
    registers: this.registers,
  });

  readonly journalLag = new Gauge({
    name: 'weir_journal_lag_seconds',
    help: 'How far usage in Postgres may be behind decisions',
    registers: this.registers,
  });

  readonly uncommitted = new Counter({
    name: 'weir_uncommitted_batches_total',
    help: 'Batches that were answered before their commit, as Postgres was away or slow',
    registers: this.registers,
  });

  readonly expiredHolds = new Counter({
    name: 'weir_expired_holds_total',
    help: 'Reservations that this process found to have expired unsettled',
    registers: this.registers,
  });

  readonly recoveries = new Counter({
    name: 'weir_recoveries_total',
    help: 'Shards that this process restored from Postgres, first starts aside',
    registers: this.registers,
  });

  readonly damagedAccounts = new Counter({
    name: 'weir_damaged_accounts_total',
    help: 'Accounts that could not be read from Redis, and were restored from Postgres',
    registers: this.registers,
  });

  readonly unreadableEntries = new Counter({
    name: 'weir_unreadable_entries_total',
    help: 'Journal entries that could not be read, and were set aside in Postgres',
    registers: this.registers,
  });

  readonly clockSkew = new Gauge({
    name: 'weir_clock_skew_seconds',
    help: "How far this machine's clock is ahead of the stores'",
    registers: this.registers,
  });

  /** The most of each that a tenant has had lately. */
  readonly fullest = {
    holds: new RecentPeak(),
    balances: new RecentPeak(),
  };

  private isProcessDue = false;

  constructor() {
    const { decisions } = this;
    new Counter({
      name: 'weir_decisions_total',
      help: 'Decisions by code',
      labelNames: ['code'],
      registers: this.registers,
      collect(): void {
        this.reset();
        for (const [code, count] of Object.entries(decisions)) this.inc({ code }, count);
      },
    });
  }

  /** Adds memory, CPU and event-loop delay. They cannot be stopped, so only a real server does. */
  watchProcess(): void {
    this.isProcessDue = true;
  }

  read(): Promise<string> {
    // Not before anyone reads them: sampling the delay wakes the process 100 times a second.
    if (this.isProcessDue) collectDefaultMetrics({ register: this.registry, prefix: 'weir_' });
    this.isProcessDue = false;
    return this.registry.metrics();
  }
}
