import { Injectable } from '@nestjs/common';
import type { SearchHit, SearchResult } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { plansOpenTo, WITH_TENANT } from '../../access/ownership';
import { exactFirst } from '../../platform/http/paging';
import { sha256 } from '../../platform/ids';
import { Database } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { KEY_SEARCH_FIELDS } from './keys.service';

const HITS_OF_A_TYPE = 10;
const SEARCH_FIELDS = ['name', 'id', 'externalId'];
/** They can be large, and no hit shows them. */
const LIMITS = { limits: true } as const;
const WITH_OWNER = { tenant: { select: { name: true, status: true } } } as const;

interface Found {
  id: string;
  name: string;
  externalId: string | null;
  hint?: string;
  status?: string;
  expiresAt?: Date | null;
  tenant?: { name: string; status?: string } | null;
}

function whyInactive(
  { status = 'active', expiresAt, tenant }: Found,
  now: Date,
): SearchHit['inactive'] {
  if (status !== 'active') return status as SearchHit['inactive'];
  if (expiresAt && expiresAt <= now) return 'expired';
  return tenant?.status === 'suspended' ? 'suspended' : undefined;
}

function hitOf(type: SearchHit['type'], row: Found, now: Date): SearchHit {
  const { id, name, hint = null, tenant } = row;
  const tenantName = tenant?.name ?? null;
  return { type, id, name, tenantName, hint, inactive: whyInactive(row, now) };
}

function isExactly(text: string, { id, name, externalId, hint }: Found): boolean {
  return [id, name, externalId, hint].some((field) => field?.toLowerCase() === text.toLowerCase());
}

/** A secret without the header's name, the scheme and the quotes that are copied along with it. */
function unwrapped(text: string): string {
  return text.replace(/^["']?([\w-]+:\s*)?(Bearer\s+)?|["']$/gi, '');
}

@Injectable()
export class Search {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** The key whose secret `q` is; else ten tenants, keys and plans each, exact matches first. */
  async find(caller: Caller, q: string): Promise<SearchResult> {
    const text = q.trim();
    if (text === '') return { items: [] };
    const tenantId = tenantScope(caller);
    const bySecret = await this.bySecret(text, tenantId);
    if (bySecret.length > 0) return { items: bySecret, bySecret: true };

    const { tenant, key, plan } = this.database.prisma;
    const query = { q: text, pageSize: HITS_OF_A_TYPE };
    const [tenants, keys, plans] = await Promise.all([
      exactFirst(query, SEARCH_FIELDS, { id: tenantId, deletedAt: null }, (page) =>
        tenant.findMany({ ...page, omit: LIMITS }),
      ),
      exactFirst(query, KEY_SEARCH_FIELDS, { tenantId, deletedAt: null }, (page) =>
        key.findMany({ ...page, omit: LIMITS, include: WITH_OWNER }),
      ),
      exactFirst(query, SEARCH_FIELDS, plansOpenTo(tenantId), (page) =>
        plan.findMany({ ...page, omit: LIMITS, include: WITH_TENANT }),
      ),
    ]);
    const found = [
      ...tenants.items.map((row) => ['tenant', row] as const),
      ...keys.items.map((row) => ['key', row] as const),
      ...plans.items.map((row) => ['plan', row] as const),
    ].sort(([, a], [, b]) => Number(isExactly(text, b)) - Number(isExactly(text, a)));
    return {
      items: found.map(([type, row]) => hitOf(type, row, this.clock.now())),
      ...([tenants, keys, plans].some(({ nextCursor }) => nextCursor) && { more: true }),
    };
  }

  private async bySecret(text: string, tenantId: string | undefined): Promise<SearchHit[]> {
    const now = this.clock.now();
    const secrets = await this.database.prisma.keySecret.findMany({
      where: {
        sha256: { in: [text, unwrapped(text)].map(sha256) },
        key: { tenantId, deletedAt: null },
      },
      include: { key: { include: WITH_OWNER } },
    });
    return secrets.map(({ key, expiresAt }) => ({
      ...hitOf('key', key, now),
      ...(expiresAt && expiresAt <= now && { inactive: 'replaced' }),
    }));
  }
}
