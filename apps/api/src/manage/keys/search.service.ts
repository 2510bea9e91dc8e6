import { Injectable } from '@nestjs/common';
import type { SearchHit, SearchResult } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { plansOpenTo, WITH_TENANT } from '../../access/ownership';
import { containing } from '../../platform/http/paging';
import { sha256 } from '../../platform/ids';
import { Database } from '../../platform/postgres/database';
import type { Prisma } from '../../platform/prisma/client';

const HITS_OF_A_TYPE = 10;
const FIRST_HITS = { take: HITS_OF_A_TYPE + 1, orderBy: { id: 'desc' } } as const;

interface Found {
  id: string;
  name: string;
  hint?: string;
  tenant?: { name: string } | null;
}

function hits(type: SearchHit['type'], rows: Found[]): SearchHit[] {
  return rows.slice(0, HITS_OF_A_TYPE).map(({ id, name, hint = null, tenant }) => ({
    type,
    id,
    name,
    tenantName: tenant?.name ?? null,
    hint,
  }));
}

/** A secret without the header's name, the scheme and the quotes that are copied along with it. */
function unwrapped(text: string): string {
  return text.replace(/^["']?([\w-]+:\s*)?(Bearer\s+)?|["']$/gi, '');
}

@Injectable()
export class Search {
  constructor(private readonly database: Database) {}

  /** The key whose secret `q` is; else the newest ten tenants, keys and plans that contain it. */
  async find(caller: Caller, q: string): Promise<SearchResult> {
    const text = q.trim();
    if (text === '') return { items: [] };
    const { prisma } = this.database;
    const tenantId = tenantScope(caller);
    const findKeys = (where: Prisma.KeyWhereInput): Promise<Found[]> =>
      prisma.key.findMany({
        where: { tenantId, deletedAt: null, ...where },
        include: WITH_TENANT,
        ...FIRST_HITS,
      });

    const hashes = [text, unwrapped(text)].map(sha256);
    const bySecret = await findKeys({ secrets: { some: { sha256: { in: hashes } } } });
    if (bySecret.length > 0) return { items: hits('key', bySecret), bySecret: true };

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
    return {
      items: [...hits('tenant', tenants), ...hits('key', keys), ...hits('plan', plans)],
      ...([tenants, keys, plans].some(({ length }) => length > HITS_OF_A_TYPE) && { more: true }),
    };
  }
}
