import { Injectable } from '@nestjs/common';
import type { BodyOf, IssuedKey, Key, Page, QueryOf, Routes } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { requireUsablePlans } from '../../access/ownership';
import { hintOf } from '../../access/secret-hint';
import { auditEntry } from '../../catalog/changes/audit-entry';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { editedColumns } from '../../catalog/changes/edit';
import { onPlans } from '../../catalog/changes/next-plan';
import { storeTakeovers } from '../../catalog/changes/takeovers';
import { ONLY_ID, pageThatFits } from '../../platform/http/page-bytes';
import { exactFirst } from '../../platform/http/paging';
import { invalidField, notFound, ProblemError } from '../../platform/http/problem';
import { newId, newSecret, sha256 } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import type { Prisma } from '../../platform/prisma/client';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { Ledger } from '../../sync/ledger.service';
import { retireSecret } from './earlier-secrets';
import { editedKeyColumns, newKeyColumns } from './key-columns';
import { claimExternalId } from './key-external-id';
import { requireRoomForKeys, tenantForKeys } from './key-owner';
import { showKey, WITH_NAMES } from './key.view';

export const KEY_SEARCH_FIELDS = ['name', 'id', 'hint', 'externalId'];

type KeyEdit = BodyOf<Routes['updateKey']>;

function refuseRevoked({ status }: Key): void {
  if (status === 'revoked') {
    throw new ProblemError('key_revoked', 'The key is revoked, which is final. Create another.');
  }
}

function byExpiry(expired: boolean | undefined, now: Date): Prisma.KeyWhereInput {
  if (expired === undefined) return {};
  if (expired) return { expiresAt: { lte: now } };
  return { OR: [{ expiresAt: null }, { expiresAt: { gt: now } }] };
}

async function calendarOf(tx: Transaction, id: string): Promise<unknown> {
  return (await tx.tenant.findUniqueOrThrow({ where: { id }, select: { calendar: true } }))
    .calendar;
}

@Injectable()
export class Keys {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  async list(caller: Caller, query: QueryOf<Routes['listKeys']>): Promise<Page<Key>> {
    const now = this.clock.now();
    const { prisma } = this.database;
    const { items, nextCursor } = await pageThatFits(
      prisma,
      'keys',
      query,
      (query) =>
        exactFirst(
          query,
          KEY_SEARCH_FIELDS,
          {
            tenantId: tenantScope(caller, query.tenantId),
            deletedAt: null,
            externalId: query.externalId,
            status: query.status,
            AND: [byExpiry(query.expired, now), query.planId ? onPlans([query.planId], now) : {}],
          },
          (page) => prisma.key.findMany({ ...page, ...ONLY_ID }),
        ),
      (rows) => prisma.key.findMany({ ...rows, include: WITH_NAMES }),
    );
    return { items: items.map((row) => showKey(row, now)), nextCursor };
  }

  get(caller: Caller, id: string): Promise<Key> {
    return this.find(this.database.prisma, caller, id, this.clock.now());
  }

  create(caller: Caller, input: BodyOf<Routes['createKey']>): Promise<Committed<IssuedKey>> {
    return this.changes.commit(caller, (draft) => this.createIn(draft, caller, input));
  }

  async createIn(
    draft: ChangeDraft,
    caller: Caller,
    input: BodyOf<Routes['createKey']>,
  ): Promise<IssuedKey> {
    if (input.expiresAt && new Date(input.expiresAt) <= draft.now) {
      throw invalidField('expiresAt', 'Must be in the future');
    }
    const secret = newSecret('wk');
    const identity = { id: newId('key'), tenantId: await tenantForKeys(draft.tx, caller, input) };
    const max = this.settings.env.WEIR_MAX_KEYS;
    await requireRoomForKeys(draft.tx, caller, { adding: 1, max, now: draft.now });
    await claimExternalId(draft.tx, identity, input.externalId);
    const calendar = await calendarOf(draft.tx, identity.tenantId);
    const row = await draft.tx.key.create({
      data: {
        ...newKeyColumns({ ...identity, secret }, input, { caller, calendar, now: draft.now }),
        secrets: { create: { sha256: sha256(secret) } },
      },
      include: WITH_NAMES,
    });
    const after = showKey(row, draft.now);
    draft.checkLimits({ resourceId: after.id, tenantId: after.tenantId, after });
    draft.audit(auditEntry('key.created', { after }));
    return { ...after, secret };
  }

  async update(caller: Caller, id: string, request: KeyEdit): Promise<Committed<Key>> {
    const { allowDormantCredit = false, ...edit } = request;
    // Credit that was just spent is no longer in use.
    if (edit.limits !== undefined) await this.ledger.isCaughtUp();
    return this.changes.commit(caller, async (draft) => {
      draft.allowsDormantCredit = allowDormantCredit;
      const before = await this.findToEdit(draft, caller, id);
      refuseRevoked(before);
      await requireUsablePlans(draft.tx, before.tenantId, edit);
      await claimExternalId(draft.tx, before, edit.externalId);
      const calendar = await calendarOf(draft.tx, before.tenantId);
      const data = editedKeyColumns(before, edit, { caller, calendar, now: draft.now });
      draft.confirm();
      if (!data) return before;
      return this.save(
        draft,
        edit.status === 'revoked' ? 'key.revoked' : 'key.updated',
        before,
        data,
      );
    });
  }

  revoke(caller: Caller, id: string): Promise<Committed<Key>> {
    return this.changes.commit(caller, (draft) => this.revokeIn(draft, caller, id));
  }

  async revokeIn(draft: ChangeDraft, caller: Caller, id: string): Promise<Key> {
    const before = await this.findToEdit(draft, caller, id);
    draft.confirm();
    if (before.status === 'revoked') return before;
    return this.save(draft, 'key.revoked', before, {
      status: 'revoked',
      ...editedColumns(before, {}, draft.now),
    });
  }

  rotate(caller: Caller, id: string, graceMs: number): Promise<Committed<IssuedKey>> {
    return this.changes.commit(caller, (draft) => this.rotateIn(draft, caller, id, graceMs));
  }

  async rotateIn(
    draft: ChangeDraft,
    caller: Caller,
    id: string,
    graceMs: number,
  ): Promise<IssuedKey> {
    const before = await this.findToEdit(draft, caller, id);
    refuseRevoked(before);
    const secret = newSecret('wk');
    await retireSecret(draft, before, graceMs);
    const after = await this.save(draft, 'key.rotated', before, {
      hint: hintOf(secret),
      secrets: { create: { sha256: sha256(secret) } },
      ...editedColumns(before, {}, draft.now),
    });
    return { ...after, secret };
  }

  delete(caller: Caller, id: string): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await this.findToEdit(draft, caller, id);
      await draft.tx.key.update({ where: { id }, data: { deletedAt: draft.now } });
      draft.touch(id);
      draft.audit(auditEntry('key.deleted', { before }));
    });
  }

  private async findToEdit(draft: ChangeDraft, caller: Caller, id: string): Promise<Key> {
    await storeTakeovers(draft, 'key', { id });
    return this.find(draft.tx, caller, id, draft.now);
  }

  private async find(tx: Transaction, caller: Caller, id: string, now: Date): Promise<Key> {
    const row = await tx.key.findFirst({
      where: { id, tenantId: tenantScope(caller), deletedAt: null },
      include: WITH_NAMES,
    });
    if (!row) throw notFound('key');
    return showKey(row, now);
  }

  private async save(
    draft: ChangeDraft,
    action: string,
    before: Key,
    data: Prisma.KeyUncheckedUpdateInput,
  ): Promise<Key> {
    const row = await draft.tx.key.update({ where: { id: before.id }, data, include: WITH_NAMES });
    const after = showKey(row, draft.now);
    draft.touch(before.id);
    draft.checkLimits({ resourceId: after.id, tenantId: after.tenantId, before, after });
    draft.audit(auditEntry(action, { before, after }));
    return after;
  }
}
