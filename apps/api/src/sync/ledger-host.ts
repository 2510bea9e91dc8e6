import type { Log } from '../platform/log';
import type { Metrics } from '../platform/metrics';
import { iso } from '../platform/time/units';
import type { LedgerHost } from './stores';

/** Logs and counts what the ledger tells. Embedded, every start is a recovery, and so none is news. */
export function ledgerHost(log: Log, metrics: Metrics, isEmbedded: boolean): LedgerHost {
  return {
    failed: (activity, reason) => log.failed(activity, reason),
    working: (activity) => log.working(activity),
    recovered(shard, durationMs): void {
      if (isEmbedded) return;
      metrics.recoveries.inc();
      log.warn('Redis had lost state, so it was restored from Postgres', { shard, durationMs });
    },
    wentBack(shard, fromMs, toMs): void {
      const message =
        'Postgres has gone back in time. Budgets are whole, but reports lack this span';
      log.error(message, { shard, from: iso(fromMs), to: iso(toMs) });
    },
    expired: (holds) => metrics.expiredHolds.inc(holds),
    repaired(tenantId, accounts): void {
      metrics.damagedAccounts.inc(accounts);
      log.error('Balances in Redis were damaged, and were restored', { tenantId, accounts });
    },
    unreadable(shard, entry, reason): void {
      metrics.unreadableEntries.inc();
      const message =
        'A journal entry is unreadable, so its usage is missing. See unreadable_entries';
      log.error(message, { shard, entry, reason });
    },
  };
}
