import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { FieldError, ImportResult, QueryOf, Routes } from '@weir/contracts';
import type { Caller } from '../../../access/caller';
import { IMPORTED_SECRETS } from '../../../catalog/changes/change-log';
import { Changes, Committed } from '../../../catalog/changes/changes.service';
import { ProblemError } from '../../../platform/http/problem';
import { PassingThread } from '../../../platform/jobs/passing-thread';
import { transferring } from '../../../platform/jobs/thread-link';
import { Turns } from '../../../platform/jobs/turns';
import { Database, type Transaction } from '../../../platform/postgres/database';
import { lockOf } from '../../../platform/postgres/locks';
import { Settings } from '../../../platform/settings';
import { Clock } from '../../../platform/time/clock';
import { requireRoomForKeys, tenantForKeys } from '../key-owner';
import { MAX_FAULTS, rowError } from './faults';
import {
  findKnownSecrets,
  forgetQueryPlans,
  insertKeys,
  refreshStatistics,
} from './import.queries';
import type { KeyFile } from './key-file';
import type { KeyFileReader, PreparedImport } from './key-file.worker';

type Upload = Omit<KeyFile, 'nowMs'>;
type Target = QueryOf<Routes['importKeys']>;

const WORKER_HEAP_MB = 768;
const WORKER_DEADLINE_MS = 60_000;
const LARGE_IMPORT = 1000;

function refusal(errors: FieldError[]): ProblemError {
  const shown = errors.slice(0, MAX_FAULTS);
  const reasons = shown.map(({ message }) => `${message}.`).join(' ');
  return new ProblemError('invalid_request', `Nothing was imported. ${reasons}`, shown);
}

/** The file may be older than an operator's decision, so an import changes no key that Weir has. */
function stillActive(rows: number[]): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > MAX_FAULTS ? ` and ${rows.length - MAX_FAULTS} more` : '';
  const which = `${rows.length === 1 ? 'row' : 'rows'} ${rows.slice(0, MAX_FAULTS).join(', ')}${more}`;
  return [
    `The file stops keys that Weir already has, and they stay active: ${which}. Disable or revoke them in Weir.`,
  ];
}

@Injectable()
export class KeyImport implements OnApplicationShutdown {
  /** Each holds its file in memory, and a connection while it writes. */
  private readonly importing = new Turns({
    eachTenant: 1,
    allTenants: Infinity,
    platform: Infinity,
  });
  /** A worker takes a core, and up to its heap. */
  private readonly reading = new Turns({ eachTenant: 1, allTenants: 1, platform: 1 });
  private readonly readers: Record<'tenants' | 'platform', PassingThread<KeyFileReader>>;

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {
    const file = settings.asset('key-file.worker.mjs');
    const options = { resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MB } };
    this.readers = {
      tenants: new PassingThread(file, options),
      platform: new PassingThread(file, options),
    };
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all(Object.values(this.readers).map((reader) => reader.stop()));
  }

  /** `receive` reads the body, and is called only once the tenant and plan are found good. */
  import(
    caller: Caller,
    target: Target,
    receive: () => Promise<Upload>,
  ): Promise<Committed<ImportResult>> {
    return this.importing.run(caller.tenantId, () => this.importInTurn(caller, target, receive));
  }

  private async importInTurn(
    caller: Caller,
    target: Target,
    receive: () => Promise<Upload>,
  ): Promise<Committed<ImportResult>> {
    const { prisma } = this.database;
    const tenantId = await tenantForKeys(prisma, caller, target);
    const upload = await receive();
    const file = await this.reading.run(caller.tenantId, () => this.prepare(caller, upload));
    if (file.errors.length > 0) throw refusal(file.errors);
    const { dryRun } = target;
    if (dryRun)
      return new Committed(await this.foresee(prisma, caller, file, tenantId, dryRun), true);

    const planId = target.planId ?? null;
    const insert = async (tx: Transaction): Promise<ImportResult> => {
      await tx.$executeRawUnsafe(lockOf('imports'));
      const result = await this.foresee(tx, caller, file, tenantId, dryRun);
      if (result.imported === 0) return result;
      const now = this.clock.now();
      await forgetQueryPlans(tx);
      for (const batch of file.batches) await insertKeys(tx, batch, { tenantId, planId, now });
      if (result.imported >= LARGE_IMPORT) await refreshStatistics(tx);
      return result;
    };

    return this.changes.commitAfter(caller, insert, async (draft, result) => {
      const { tx } = draft;
      const { imported, skipped } = result;
      // The tenant or the plan may have been deleted while the rows were written.
      await tenantForKeys(tx, caller, target);
      if (imported === 0) return result;
      const { name } = await tx.tenant.findUniqueOrThrow({ where: { id: tenantId } });
      draft.touch(IMPORTED_SECRETS);
      draft.audit({
        action: 'keys.imported',
        resourceId: tenantId,
        resourceName: name,
        tenantId,
        after: { tenantId, planId, imported, skipped },
      });
      return result;
    });
  }

  private async foresee(
    tx: Transaction,
    caller: Caller,
    file: PreparedImport,
    tenantId: string,
    dryRun: boolean,
  ): Promise<ImportResult> {
    let imported = file.keyCount;
    const stoppedRows: number[] = [];
    for (const batch of file.batches) {
      const known = await findKnownSecrets(tx, batch, tenantId);
      const cause = 'this secret is already in use outside the tenant';
      const errors = known.foreignRows.map((row) => rowError(row, 'key', cause));
      if (errors.length > 0) throw refusal(errors);
      imported -= known.count;
      stoppedRows.push(...known.stoppedRows);
    }
    const max = this.settings.env.WEIR_MAX_KEYS;
    await requireRoomForKeys(tx, caller, { adding: imported, max, now: this.clock.now() });
    const warnings = [...file.warnings, ...stillActive(stoppedRows)];
    return {
      imported,
      skipped: file.rowCount - imported,
      dryRun,
      ignoredColumns: file.ignoredColumns.length > 0 ? file.ignoredColumns : undefined,
      warnings: warnings.length > 0 ? warnings : undefined,
    };
  }

  private async prepare({ tenantId }: Caller, upload: Upload): Promise<PreparedImport> {
    const reader = this.readers[tenantId === null ? 'platform' : 'tenants'];
    let isLate = false;
    const deadline = setTimeout(() => {
      isLate = true;
      void reader.stop();
    }, WORKER_DEADLINE_MS);
    try {
      const file = transferring({ ...upload, nowMs: this.clock.nowMs() }, [upload.bytes]);
      return await reader.use((remote) => remote.prepare(file));
    } catch (error) {
      if (!isLate && (error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY')
        throw error;
      throw new ProblemError(
        'body_too_large',
        'The file holds too much to read at once. Split it.',
      );
    } finally {
      clearTimeout(deadline);
    }
  }
}
