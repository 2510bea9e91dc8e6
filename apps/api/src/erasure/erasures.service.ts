import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS, type Erased, type Labels } from '@weir/contracts';
import type { CallRecord, Engine } from '@weir/engine';
import { randomBytes } from 'node:crypto';
import type { Caller } from '../access/caller';
import { appendChangeQuery, LOCK_REVISION } from '../catalog/changes/change-log';
import { Changes } from '../catalog/changes/changes.service';
import { ENGINE } from '../platform/engine';
import { notFound, ProblemError } from '../platform/http/problem';
import { Jobs } from '../platform/jobs/jobs';
import { Log } from '../platform/log';
import { Database } from '../platform/postgres/database';
import { inTransaction } from '../platform/postgres/transaction';
import { rowsOf, sql } from '../platform/postgres/sql';
import { Clock } from '../platform/time/clock';
import { SettledTime } from '../platform/time/settled-time';
import { HOUR_MS } from '../platform/time/units';
import { readCalls, writeCalls } from '../sync/calls';
import { erasureDigest } from '../sync/erasures';
import { LOCK_SHARD } from '../sync/fold/fold';
import { Ledger } from '../sync/ledger.service';
import { eraseFromRows, retiredOwners, stepsOf } from './columns';
import { refuseWhileNamed } from './definitions';
import { Eraser } from './eraser';

/** Well past the last settlement of any earlier reservation. */
const ERASURES_KEPT_MS = 7 * DAY_MS;
const CALLS_PER_STEP = 1000;

const unfinished = (cause: string): ProblemError =>
  new ProblemError('unavailable', `The erasure is not finished, as ${cause}. Send it again.`);

/** Replaces a label's value by a token wherever it is stored. Each step is safe to repeat. */
@Injectable()
export class Erasures implements OnApplicationBootstrap {
  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Dropping old erasures', HOUR_MS, () =>
      this.database.prisma.erasure.deleteMany({
        where: { erasedAt: { lt: new Date(this.time.nowMs() - ERASURES_KEPT_MS) } },
      }),
    );
  }

  async erase(caller: Caller, tenantId: string, labels: Labels): Promise<Erased> {
    // First, so that open holds are stored with the labels that choose their balances.
    await this.drain(tenantId);
    const erasers = await this.record(caller, tenantId, labels);
    for (const eraser of erasers) await this.eraseFromOwners(tenantId, eraser);
    // From here on, no fold stores the values for an earlier call.
    await this.drain(tenantId);
    for (const eraser of erasers) {
      await this.eraseFromCalls(tenantId, eraser);
      for (const { lock, rows } of stepsOf(tenantId, eraser, this.clock.nowMs())) {
        await inTransaction(this.database.pools.reports, async (client) => {
          if (lock) await client.query(lock);
          for (const some of rows) await eraseFromRows(client, some, eraser);
        });
      }
    }
    for (const eraser of erasers) await this.eraseFromEntries(tenantId, eraser);
    return { labels: Object.fromEntries(erasers.map(({ name, token }) => [name, token])) };
  }

  private async drain(tenantId: string): Promise<void> {
    await this.ledger.drain(tenantId).catch((error: unknown) => {
      this.log.failed('Erasing', error);
      throw unfinished('a store is away');
    });
    this.log.working('Erasing');
  }

  /** A repeat gets the same tokens. */
  private async record(caller: Caller, tenantId: string, labels: Labels): Promise<Eraser[]> {
    const { value } = await this.changes.commit(caller, async (draft) => {
      const { tx, now: erasedAt } = draft;
      const tenant = await tx.tenant.findUnique({ where: { id: tenantId } });
      if (!tenant) throw notFound('tenant');
      const erasers: Eraser[] = [];
      for (const [name, value] of Object.entries(labels)) {
        const digest = erasureDigest(tenantId, name, value);
        const { token } = await tx.erasure.upsert({
          where: { digest },
          create: { digest, token: `erased_${randomBytes(8).toString('hex')}`, erasedAt },
          update: { erasedAt },
        });
        erasers.push(new Eraser(name, value, token));
        await refuseWhileNamed(tx, tenantId, erasers.at(-1)!, +erasedAt);
      }
      const after = { labels: Object.fromEntries(erasers.map(({ name, token }) => [name, token])) };
      const resource = { resourceId: tenantId, resourceName: tenant.name, tenantId };
      draft.audit({ action: 'tenant.erased', ...resource, after });
      return erasers;
    });
    return value;
  }

  private eraseFromOwners(tenantId: string, eraser: Eraser): Promise<void> {
    return inTransaction(this.database.pools.reports, async (client) => {
      await client.query(LOCK_REVISION);
      const keys = await rowsOf<{ id: string }>(
        client,
        sql`SELECT id FROM keys WHERE tenant_id = ${tenantId}
          AND ${eraser.mayBeIn(sql`concat(labels, limits)`)}`,
      );
      for (const rows of retiredOwners(tenantId)) await eraseFromRows(client, rows, eraser);
      const touched = [tenantId, ...keys.map(({ id }) => id)];
      await client.query(appendChangeQuery({ touched, adjustments: [] }, this.clock.now()));
    });
  }

  /** Under the shard's lock, as a fold writes back the calls that it has read. */
  private async eraseFromCalls(tenantId: string, eraser: Eraser): Promise<void> {
    const { reports } = this.database.pools;
    const found = await rowsOf<{ id: string }>(
      reports,
      sql`SELECT id FROM calls WHERE tenant_id = ${tenantId}
        AND ${eraser.mayBeIn(sql`concat(labels, details)`)}`,
    );
    for (let first = 0; first < found.length; first += CALLS_PER_STEP) {
      const ids = found.slice(first, first + CALLS_PER_STEP).map(({ id }) => id);
      await inTransaction(reports, async (client) => {
        await client.query(LOCK_SHARD, [this.engine.shardOf(tenantId)]);
        const calls = await readCalls(client, ids);
        await writeCalls(
          client,
          calls.map((call) => JSON.parse(eraser.from(JSON.stringify(call))) as CallRecord),
        );
      });
    }
  }

  /** Journal entries that were set aside. A damaged one keeps its length, and so what can be read of it. */
  private async eraseFromEntries(tenantId: string, { member, name }: Eraser): Promise<void> {
    const { prisma, pools } = this.database;
    const bytes = Buffer.from(member);
    for (const entry of await prisma.unreadableEntry.findMany()) {
      const fields = entry.fields.map((field) => Buffer.from(field));
      if (![tenantId, bytes].every((part) => fields.some((field) => field.includes(part))))
        continue;
      for (const field of fields) {
        for (let at = -1; (at = field.indexOf(bytes, at + 1)) >= 0;) {
          field.fill('?', at + `"${name}":"`.length, at + bytes.length - 1);
        }
      }
      const { shard, epoch, seq, sender } = entry;
      await prisma.unreadableEntry.updateMany({
        where: { shard, epoch, seq, sender },
        data: { fields },
      });
    }
    const waiting = await rowsOf(
      pools.reports,
      sql`SELECT FROM abandoned_batches WHERE position(${bytes}::bytea IN bytes) > 0
        AND position(${Buffer.from(tenantId)}::bytea IN bytes) > 0`,
    );
    if (waiting.length > 0) throw unfinished('a call with the value is still being rolled back');
  }
}
