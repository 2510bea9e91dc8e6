import type { ApiClient } from '../testing/api-client';
import { budget } from '../testing/limits';
import type { Member } from './members';
import type { Random } from './random';
import type { Round } from './schedule';

export const ENDLESS = 1e9;
const DAY_MS = 86_400_000;

export interface Tenant {
  id: string;
  onOutage: 'deny' | 'local';
}

/** An answer that charged, held or closed something. */
export interface Receipt {
  by: Member;
  sentAt: number;
  answeredAt: number;
  round: Round;
  charged: number;
  held: number;
}

/** One balance or chain, and what its callers have been told. */
export interface Account {
  kind: 'plain' | 'labelled' | 'chain';
  tenant: Tenant;
  keyId: string;
  secret: string;
  /** The label that chooses the balance. */
  user?: string;
  /** All that it may ever spend. */
  amount: number;
  /** Checks and reservations. */
  allowed: number;
  cost: number;
  degraded: boolean;
  receipts: Receipt[];
  /** The faults that it was opened for. */
  round: Round;
}

type Opened = Pick<Account, 'keyId' | 'secret' | 'user' | 'amount'>;
type Opener = (api: ApiClient, tenantId: string, amount: number) => Promise<Opened[]>;

async function openKey(api: ApiClient, tenantId: string, limits: object[]) {
  const { id, secret } = await api.create('/v1/keys', { tenantId, name: 'Key', limits });
  return { keyId: id, secret };
}

async function openPlain(api: ApiClient, tenantId: string, amount: number) {
  return { ...(await openKey(api, tenantId, [budget(amount, 'lifetime')])), amount };
}

/** Each opens one account of `amount`, and an endless one. */
const OPENERS: Record<Account['kind'], Opener> = {
  plain: (api, tenantId, amount) =>
    Promise.all([amount, ENDLESS].map((each) => openPlain(api, tenantId, each))),

  async labelled(api, tenantId, amount) {
    const overrides = [{ when: { user: 'heavy' }, amount: ENDLESS }];
    const key = await openKey(api, tenantId, [
      budget(amount, 'lifetime', { per: ['user'], overrides }),
    ]);
    return [
      { ...key, user: 'light', amount },
      { ...key, user: 'heavy', amount: ENDLESS },
    ];
  },

  /** A quarter each: included, a grant that expires after the run, one that never does, and overage. */
  async chain(api, tenantId, whole) {
    const amount = whole / 4;
    const key = await openKey(api, tenantId, [
      budget(amount, 'lifetime', { name: 'included', overflowTo: 'credit' }),
      budget(0, 'lifetime', { name: 'credit', overflowTo: 'overage' }),
      budget(amount, 'lifetime', { name: 'overage' }),
    ]);
    for (const expiresAt of [undefined, new Date(Date.now() + DAY_MS).toISOString()]) {
      const grant = { limitName: 'credit', amount, expiresAt, idempotencyKey: String(expiresAt) };
      await api.post(`/v1/keys/${key.keyId}/grants`, grant).expect(200);
    }
    return [{ ...key, amount: whole }, await openPlain(api, tenantId, ENDLESS)];
  },
};

/**
 * Each round has keys of its own, so that a loss in one cannot cancel a doubling in another. The
 * small budget runs out just before the round's fault, during it or just after.
 */
export async function openAccounts(api: ApiClient, tenant: Tenant, round: Round, random: Random) {
  const kind = Object.keys(OPENERS)[random(3)] as Account['kind'];
  const opened = await OPENERS[kind](api, tenant.id, 4 * (3 + random(12)));
  return opened.map((one): Account => ({
    ...one,
    kind,
    tenant,
    round,
    allowed: 0,
    cost: 0,
    degraded: false,
    receipts: [],
  }));
}
