import { Injectable } from '@nestjs/common';
import type { FieldError, ImportResult, QueryOf, Routes } from '@weir/contracts';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Caller } from '../../../access/caller';
import { IMPORTED_SECRETS } from '../../../catalog/changes/change-log';
import { Changes, Committed } from '../../../catalog/changes/changes.service';
import { ProblemError } from '../../../platform/http/problem';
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

@Injectable()
export class KeyImport {
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  /** `receive` reads the body, and is called only once the tenant and plan are found good. */
  async import(
    caller: Caller,
    target: Target,
    receive: () => Promise<Upload>,
  ): Promise<Committed<ImportResult>> {
    const { prisma } = this.database;
    const tenantId = await tenantForKeys(prisma, caller, target);
    const file = await this.prepareInTurn(await receive());
    if (file.errors.length > 0) throw refusal(file.errors);
    const resultOf = (imported: number): ImportResult => ({
      imported,
      skipped: file.rowCount - imported,
      dryRun: target.dryRun,
      ignoredColumns: file.ignoredColumns.length > 0 ? file.ignoredColumns : undefined,
      warnings: file.warnings.length > 0 ? file.warnings : undefined,
    });
    if (target.dryRun) {
      return new Committed(resultOf(await this.countNew(prisma, file, tenantId)), true);
    }

    const planId = target.planId ?? null;
    const insert = async (tx: Transaction): Promise<ImportResult> => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(${IMPORT_LOCK})`;
      const result = resultOf(await this.countNew(tx, file, tenantId));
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

  private async countNew(tx: Transaction, file: PreparedImport, tenantId: string): Promise<number> {
    let count = file.keyCount;
    for (const batch of file.batches) {
      const known = await findKnownSecrets(tx, batch, tenantId);
      const cause = 'this secret is already in use outside the tenant';
      const errors = known.foreignRows.map((row) => rowError(row, 'key', cause));
      if (errors.length > 0) throw refusal(errors);
      count -= known.count;
    }
    return count;
  }

  /** One worker at a time, so that imports take at most one core and one worker's memory. */
  private prepareInTurn(upload: Upload): Promise<PreparedImport> {
    const turn = this.lastTurn.then(() => this.prepare(upload));
    this.lastTurn = turn.then(
      () => undefined,
      () => undefined,
    );
    return turn;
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
