import { Injectable } from '@nestjs/common';
import type { FieldError, ImportResult, QueryOf, Routes } from '@weir/contracts';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Caller } from '../../../access/caller';
import { IMPORTED_SECRETS } from '../../../catalog/changes/change-log';
import { Changes, Committed } from '../../../catalog/changes/changes.service';
import { ProblemError } from '../../../platform/http/problem';
import { Turns } from '../../../platform/jobs/turns';
import { Database, type Transaction } from '../../../platform/postgres/database';
import { Settings } from '../../../platform/settings';
import { Clock } from '../../../platform/time/clock';
import { tenantForKeys } from '../key-owner';
import { MAX_FAULTS, rowError } from './faults';
import {
  findKnownSecrets,
  forgetQueryPlans,
  insertKeys,
  refreshStatistics,
} from './import.queries';
import type { KeyFile } from './key-file';
import type { PreparedImport } from './key-file.worker';

type Upload = Omit<KeyFile, 'nowMs'>;
type Target = QueryOf<Routes['importKeys']>;

const WORKER_HEAP_MB = 768;
const WORKER_DEADLINE_MS = 60_000;
const TOO_MUCH = ['ERR_WORKER_OUT_OF_MEMORY', 'ABORT_ERR'];
const LARGE_IMPORT = 1000;
/** Imports write one at a time, as two may hold the same secret. */
const IMPORT_LOCK = 7_270_802;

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
export class KeyImport {
  /** Each holds its file in memory, and a connection while it writes. */
  private readonly importing = new Turns({
    eachTenant: 1,
    allTenants: Infinity,
    platform: Infinity,
  });
  /** A worker takes a core, and up to its heap. */
  private readonly reading = new Turns({ eachTenant: 1, allTenants: 1, platform: 1 });

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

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
    const file = await this.reading.run(caller.tenantId, () => this.prepare(upload));
    if (file.errors.length > 0) throw refusal(file.errors);
    const { dryRun } = target;
    if (dryRun) return new Committed(await this.foresee(prisma, file, tenantId, dryRun), true);

    const planId = target.planId ?? null;
    const insert = async (tx: Transaction): Promise<ImportResult> => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(${IMPORT_LOCK})`;
      const result = await this.foresee(tx, file, tenantId, dryRun);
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
    const warnings = [...file.warnings, ...stillActive(stoppedRows)];
    return {
      imported,
      skipped: file.rowCount - imported,
      dryRun,
      ignoredColumns: file.ignoredColumns.length > 0 ? file.ignoredColumns : undefined,
      warnings: warnings.length > 0 ? warnings : undefined,
    };
  }

  private async prepare(upload: Upload): Promise<PreparedImport> {
    const worker = new Worker(this.settings.asset('key-file.worker.mjs'), {
      workerData: { ...upload, nowMs: this.clock.nowMs() } satisfies KeyFile,
      resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MB },
    });
    try {
      const signal = AbortSignal.timeout(WORKER_DEADLINE_MS);
      const [prepared] = await once(worker, 'message', { signal });
      return prepared as PreparedImport;
    } catch (error) {
      void worker.terminate();
      if (!TOO_MUCH.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      throw new ProblemError(
        'body_too_large',
        'The file holds too much to read at once. Split it.',
      );
    }
  }
}
