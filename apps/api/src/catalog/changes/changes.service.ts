import { Inject, Injectable } from '@nestjs/common';
import { newId } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { Directory } from '../directory/directory.service';
import { type Actor, ChangeDraft } from './change-draft';
import { appendChangeQuery, LOCK_REVISION } from './change-log';
import { refuseLostCredit } from './credit-in-use';
import { findAnswer, keepAnswer } from './kept-answers';
import { refuseTooManyLargeLimits } from './large-limits';
import { refuseNearMisses } from './near-misses';
import { markPeriodEnds } from './period-ends';
import { markReplacedLinks } from './replaced-links';
import { requireWholeChains } from './whole-chains';

const EVENTS_PER_INSERT = 500;

/** In SQL, since an apply makes thousands, and Prisma is slow to write that many. */
async function insertAuditEvents({ tx, audits, now }: ChangeDraft, actor: Actor): Promise<void> {
  for (let start = 0; start < audits.length; start += EVENTS_PER_INSERT) {
    const events = audits
      .slice(start, start + EVENTS_PER_INSERT)
      .map((entry) => ({ ...entry, id: newId('evt') }));
    await tx.$executeRaw`
      INSERT INTO audit_events (id, action, resource_id, resource_name, tenant_id, before, after,
        actor_type, actor_id, actor_name, created_at)
      SELECT event.*, ${actor.type}, ${actor.id}, ${actor.name}, ${now.toISOString()}::text::timestamptz
      FROM jsonb_to_recordset(${JSON.stringify(events)}::text::jsonb) AS event(id text, action text,
        "resourceId" text, "resourceName" text, "tenantId" text, before jsonb, after jsonb)`;
  }
}

/** A handler that returns this answers with `value`, and with 202 if it is not yet `obeyed`. */
export class Committed<Value> {
  constructor(
    readonly value: Value,
    readonly obeyed: boolean,
  ) {}
}

/** Thrown to roll back a dry run that has passed. */
class Discarded<Value> extends Error {
  constructor(readonly value: Value) {
    super();
  }
}

type Listener = (draft: ChangeDraft) => Promise<void>;

/** The one way to change what Weir enforces or who may use it. */
@Injectable()
export class Changes {
  private readonly listeners: Listener[] = [];

  constructor(
    private readonly database: Database,
    @Inject(Directory) private readonly directory: Pick<Directory, 'obeyChanges'>,
    private readonly clock: Clock,
  ) {}

  /** `listener` runs inside each change's transaction. */
  onChange(listener: Listener): void {
    this.listeners.push(listener);
  }

  /**
   * Changes run one at a time across all processes, so `work` may check and then write. A repeat of
   * the actor's `keyedRequest` skips `work` and gets its first value, which must be plain data.
   */
  commit<Value>(
    actor: Actor,
    work: (draft: ChangeDraft) => Promise<Value>,
  ): Promise<Committed<Value>> {
    return this.commitAfter(actor, async () => {}, work);
  }

  /** `prepare` runs first in the same transaction, while other changes and recoveries still can. */
  async commitAfter<Prepared, Value>(
    actor: Actor,
    prepare: (tx: Transaction) => Promise<Prepared>,
    work: (draft: ChangeDraft, prepared: Prepared) => Promise<Value>,
  ): Promise<Committed<Value>> {
    const transaction = this.database.prisma.$transaction(async (tx) => {
      const prepared = await prepare(tx);
      await tx.$queryRawUnsafe(LOCK_REVISION);
      const draft = new ChangeDraft(tx, this.clock.now());
      const first = await findAnswer<Value>(draft, actor);
      // The first may have been answered 202, so a repeat also waits for the fence.
      if (first) return { value: first.value, fenced: true };
      const value = await work(draft, prepared);
      await markReplacedLinks(
        draft,
        draft.limitsEdits.map(({ resourceId }) => resourceId),
      );
      await refuseTooManyLargeLimits(draft);
      await requireWholeChains(draft);
      await refuseNearMisses(draft);
      await refuseLostCredit(draft);
      if (draft.isDiscarded) throw new Discarded(value);
      await markPeriodEnds(draft);
      await this.record(actor, draft);
      await keepAnswer(draft, actor, value);

      const fenced = draft.touched.length > 0 || draft.adjustments.length > 0;
      if (fenced) {
        const { text, values } = appendChangeQuery(draft, draft.now);
        await tx.$executeRawUnsafe(text, ...values);
      }
      return { value, fenced: fenced || draft.isConfirming };
    });
    const { value, fenced } = await transaction.catch((error: unknown) => {
      if (error instanceof Discarded) return { value: error.value as Value, fenced: false };
      throw error;
    });
    return new Committed(value, !fenced || (await this.directory.obeyChanges()));
  }

  private async record(actor: Actor, draft: ChangeDraft): Promise<void> {
    await insertAuditEvents(draft, actor);
    for (const listener of this.listeners) await listener(draft);
  }
}
