import type { Log } from '../platform/log';
import type { Metrics } from '../platform/metrics';
import type { LedgerHost } from './stores';

/** Logs and counts what the ledger tells. Embedded, every start is a recovery, and so none is news. */
export function ledgerHost(log: Log, metrics: Metrics, isEmbedded: boolean): LedgerHost {
  return {
    failed: (activity, reason) => log.failed(activity, reason),
    working: (activity) => log.working(activity),
    recovered(shard, durationMs): void {
      if (isEmbedded) return;
      metrics.recoveries.inc();
      log.warn("Redis's state was in doubt, so budgets were restored", { shard, durationMs });
    },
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
