import { Injectable } from '@nestjs/common';
import type { SearchHit } from '@weir/contracts';
import { type Caller, tenantScope } from '../access/caller';
import { plansOpenTo, WITH_TENANT } from '../access/ownership';
import { Database } from '../platform/database';
import { sha256 } from '../platform/ids';
import { containing } from '../platform/paging';
import type { Prisma } from '../platform/prisma/client';

const FIRST_HITS = { take: 10, orderBy: { id: 'desc' } } as const;

interface Found {
  id: string;
  name: string;
  hint?: string;
  tenant?: { name: string } | null;
}

function hits(type: SearchHit['type'], rows: Found[]): SearchHit[] {
  return rows.map(({ id, name, hint = null, tenant }) => ({
    type,
    id,
    name,
    tenantName: tenant?.name ?? null,
    hint,
  }));
}

@Injectable()
export class Search {
  constructor(private readonly database: Database) {}

  /** The key whose secret `q` is; else the newest ten tenants, keys and plans that contain it. */
  async find(caller: Caller, q: string): Promise<SearchHit[]> {
    const text = q.trim();
    if (text === '') return [];
    const { prisma } = this.database;
    const tenantId = tenantScope(caller);
    const findKeys = (where: Prisma.KeyWhereInput): Promise<Found[]> =>
      prisma.key.findMany({
        where: { tenantId, deletedAt: null, ...where },
        include: WITH_TENANT,
        ...FIRST_HITS,
      });

    const bySecret = await findKeys({ secrets: { some: { sha256: sha256(text) } } });
    if (bySecret.length > 0) return hits('key', bySecret);

    const [tenants, keys, plans] = await Promise.all([
      prisma.tenant.findMany({
        where: { id: tenantId, deletedAt: null, OR: containing(text, 'name', 'id', 'externalId') },
        ...FIRST_HITS,
      }),
      findKeys({ OR: containing(text, 'name', 'id', 'hint') }),
      prisma.plan.findMany({
        where: { ...plansOpenTo(tenantId), OR: containing(text, 'name', 'id') },
        include: WITH_TENANT,
        ...FIRST_HITS,
      }),
    ]);
    return [...hits('tenant', tenants), ...hits('key', keys), ...hits('plan', plans)];
  }
}
