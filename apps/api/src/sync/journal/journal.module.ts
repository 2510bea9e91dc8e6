import { Global, Module } from '@nestjs/common';
import { MEMORY_SHARD } from '@weir/engine';
import path from 'node:path';
import type { Pool } from 'pg';
import { JOURNAL } from '../../platform/engine';
import { Log } from '../../platform/log';
import { Metrics } from '../../platform/metrics';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { noteAbandoned } from './abandoned-batches';
import { Committer } from './committer';
import { JournalFile } from './journal-file';
import { JournalTable } from './journal-table';

/** So that a check is answered within a quarter of a second even while the disk stalls. */
const POSTGRES_PATIENCE_MS = 200;

export async function openCommitter(
  { env, embedded }: Settings,
  { pools }: { pools: Record<'commits' | 'lookups', Pool> },
  metrics: Metrics,
  log: Log,
): Promise<Committer> {
  const dir = path.resolve(env.WEIR_DATA_DIR, 'journal');
  const patienceMs = embedded ? Infinity : POSTGRES_PATIENCE_MS;
  const activity = 'Committing calls before their answers';
  return new Committer({
    store: embedded
      ? await JournalFile.open(dir, MEMORY_SHARD, log)
      : new JournalTable(pools.commits),
    patienceMs: env.WEIR_COMMIT === 'background' ? 0 : patienceMs,
    abandon: (batch, isSettled) => noteAbandoned(pools.lookups, batch, isSettled),
    onBypass: () => metrics.uncommitted.inc(),
    onTrouble: (error) => (error ? log.failed(activity, error) : log.working(activity)),
  });
}

/** Global, as the engine is opened a layer below. */
@Global()
@Module({
  providers: [
    { provide: Committer, useFactory: openCommitter, inject: [Settings, Database, Metrics, Log] },
    { provide: JOURNAL, useExisting: Committer },
  ],
  exports: [Committer, JOURNAL],
})
export class JournalModule {}
