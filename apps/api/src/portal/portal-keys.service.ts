import { Injectable } from '@nestjs/common';
import {
  type IssuedPortalKey,
  issuedPortalKeySchema,
  type Page,
  type PortalKey,
  portalKeySchema,
  type PortalPageQuery,
} from '@weir/contracts';
import { plansOpenTo } from '../access/ownership';
import { findVisitor, sessionEnded, type Visitor } from '../access/portal-visitor';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { Changes, type Committed } from '../catalog/changes/changes.service';
import { Keys } from '../manage/keys/keys.service';
import { notFound, ProblemError } from '../platform/http/problem';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { Ledger } from '../sync/ledger.service';
import { changeableKeyIds, countKeys, type IsUnsettled, keysOnTerms } from './key-terms';
import { callerOf } from './visitor-caller';

/** Changes run one at a time across the platform, and each leaves rows for good. */
const MAX_CHANGES_OF_SESSION = 100;

function refuseSuspended({ tenant }: Visitor): void {
  if (tenant.status === 'suspended') {
    throw new ProblemError('forbidden', 'This account is suspended, so it gets no new secrets.');
  }
}

async function requireChangeable(
  { tx, now }: ChangeDraft,
  visitor: Visitor,
  id: string,
): Promise<void> {
  if ((await changeableKeyIds(tx, visitor, now)).has(id)) return;
  const key = await tx.key.findUnique({
    where: { id, tenantId: visitor.tenant.id, deletedAt: null },
  });
  if (!key) throw notFound('key');
  // Rotating says why it refuses a revoked key.
  if (key.status === 'revoked' && visitor.keyTerms) return;
  throw new ProblemError('forbidden', 'The secret of this key cannot be replaced here.');
}

@Injectable()
export class PortalKeys {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly keys: Keys,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
  ) {}

  async list(visitor: Visitor, query: PortalPageQuery): Promise<Page<PortalKey>> {
    const { items, nextCursor } = await this.keys.list(callerOf(visitor), query);
    const ids = await changeableKeyIds(this.database.prisma, visitor, this.clock.now());
    const shown = items.map((key) =>
      portalKeySchema.parse({ ...key, changeable: ids.has(key.id) }),
    );
    return { items: shown, nextCursor };
  }

  async create(from: Visitor, name: string): Promise<Committed<IssuedPortalKey>> {
    // The labels are those that the platform put in the link, so they are set with its reach.
    const maker = { ...callerOf(from), tenantId: null };
    const isUnsettled = await this.findUnsettled(from);
    return this.change(from, async (draft, visitor) => {
      if (!visitor.keyTerms) throw new ProblemError('forbidden', 'Keys cannot be created here.');
      refuseSuspended(visitor);
      const { max, ...terms } = visitor.keyTerms;
      const tenantId = visitor.tenant.id;
      if ((await countKeys(draft.tx, visitor, draft.now, isUnsettled)) >= max) {
        throw new ProblemError(
          'too_many_keys',
          `You have as many keys as you can create here: ${max}. A revoked key counts until the allowance that it used renews.`,
        );
      }
      if (
        terms.planId &&
        !(await draft.tx.plan.count({ where: { id: terms.planId, ...plansOpenTo(tenantId) } }))
      ) {
        throw new ProblemError(
          'forbidden',
          'This page is out of date. Open it again from your account.',
        );
      }
      const key = await this.keys.createIn(draft, maker, { ...terms, tenantId, name });
      return issuedPortalKeySchema.parse({ ...key, changeable: true });
    });
  }

  rotate(from: Visitor, id: string, graceMs: number): Promise<Committed<IssuedPortalKey>> {
    return this.change(from, async (draft, visitor) => {
      await requireChangeable(draft, visitor, id);
      refuseSuspended(visitor);
      const key = await this.keys.rotateIn(draft, callerOf(visitor), id, graceMs);
      return issuedPortalKeySchema.parse({ ...key, changeable: true });
    });
  }

  /** Any of the tenant's, and also while it is suspended: any secret can leak, at any time. */
  revoke(from: Visitor, id: string): Promise<Committed<PortalKey>> {
    return this.change(from, async (draft, visitor) => {
      if (!visitor.keyTerms) throw new ProblemError('forbidden', 'Keys cannot be revoked here.');
      const key = await this.keys.revokeIn(draft, callerOf(visitor), id);
      return portalKeySchema.parse({ ...key, changeable: false });
    });
  }

  /**
   * Brings the use of revoked keys to Postgres. What it cannot vouch for is a key with an open
   * reservation, or one that was revoked since. It runs before the change, which must not wait.
   */
  private async findUnsettled(visitor: Visitor): Promise<IsUnsettled> {
    const now = this.clock.now();
    const keys = await keysOnTerms(this.database.prisma, visitor, now);
    const matters =
      keys.length >= (visitor.keyTerms?.max ?? 0) &&
      keys.some(({ status }) => status === 'revoked');
    if (!matters) return () => true;

    const knownThroughMs = Math.min(now.getTime(), (await this.ledger.catchUp()).getTime());
    const holds = await this.database.prisma.call.groupBy({
      by: ['keyId'],
      where: { tenantId: visitor.tenant.id, state: 'open' },
    });
    const holders = new Set(holds.map(({ keyId }) => keyId));
    return ({ id, updatedAt }) => holders.has(id) || updatedAt.getTime() > knownThroughMs;
  }

  /** `work` gets the visitor as it is under the lock, so what it checks holds until it commits. */
  private change<Value>(
    from: Visitor,
    work: (draft: ChangeDraft, visitor: Visitor) => Promise<Value>,
  ): Promise<Committed<Value>> {
    const id = from.sessionId;
    return this.changes.commit(callerOf(from), async (draft) => {
      const visitor = await findVisitor(draft.tx, { id }, draft.now, this.settings);
      if (!visitor) throw sessionEnded();
      const { count } = await draft.tx.portalSession.updateMany({
        where: { id, changeCount: { lt: MAX_CHANGES_OF_SESSION } },
        data: { changeCount: { increment: 1 } },
      });
      if (count === 0) {
        throw new ProblemError(
          'too_many_attempts',
          'That is too many changes for one visit. Open the page again from your account.',
        );
      }
      return work(draft, visitor);
    });
  }
}
