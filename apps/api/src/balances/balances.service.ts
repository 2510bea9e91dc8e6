import { Injectable } from '@nestjs/common';
import type {
  Balance,
  DormantCredit,
  Labels,
  LimitBalance,
  OwnBalance,
  OwnerKind,
} from '@weir/contracts';
import { limitBalancesOf, NO_AMOUNTS, resolve } from '@weir/engine';
import { isDeleted, refusalFor, scopesInForce } from '../catalog/owners/eligibility';
import type { Reference } from '../catalog/owners/lookup-query';
import { type Requester, labelsInForce, type Metered } from '../decisions/metering/call';
import { Metering } from '../decisions/metering/metering.service';
import { notFound, ProblemError } from '../platform/http/problem';
import { sha256 } from '../platform/ids';
import { Database } from '../platform/postgres/database';
import { Ledger } from '../sync/ledger.service';
import { readDormantCredit } from './dormant-credit';
import { scheduledChangeOf } from './scheduled-change';

function storeAway(): ProblemError {
  return new ProblemError('unavailable', 'Balances cannot be read now. Try again shortly.');
}

function balancesOf({ subject, operation, outcome }: Metered): LimitBalance[] {
  return limitBalancesOf(operation, outcome).map((balance) => {
    const { limits } = balance.owner === 'key' ? subject.keyOwner! : subject.tenantOwner;
    const scheduled = scheduledChangeOf(limits, balance, operation.labels, outcome.atMs);
    return scheduled ? { ...balance, scheduled } : balance;
  });
}

/** Live balances, read through the same fence as decisions. */
@Injectable()
export class Balances {
  constructor(
    private readonly metering: Metering,
    private readonly database: Database,
    private readonly ledger: Ledger,
  ) {}

  /** The balances that a call with these labels would meet; without any, those of every limit. */
  async of(
    requester: Requester,
    kind: OwnerKind,
    id: string,
    labels?: Labels,
    everyLimit: boolean = !labels,
  ): Promise<Balance> {
    const found = await this.read(requester, { kind, value: id }, labels, everyLimit);
    if (!found) throw notFound(kind);
    const limits = balancesOf(found);
    // The limits can be read while Postgres is away.
    const dormant = labels ? [] : await this.dormantCredit(found).catch(() => []);
    return dormant.length > 0 ? { limits, dormant } : { limits };
  }

  /** The balances of every limit in force, from the engine alone. */
  async limitsOf(requester: Requester, kind: OwnerKind, id: string): Promise<LimitBalance[]> {
    const found = await this.read(requester, { kind, value: id });
    if (!found) throw notFound(kind);
    return balancesOf(found);
  }

  async ofHolder(secret: string | undefined, labels?: Labels): Promise<OwnBalance> {
    const found =
      secret &&
      (await this.read(
        { tenantId: null },
        { kind: 'secret', value: sha256(secret) },
        labels,
        !labels,
      ));
    const refusal = found
      ? refusalFor(found.subject, undefined, found.outcome.atMs)
      : 'key_unknown';
    if (refusal === 'tenant_suspended')
      throw new ProblemError('forbidden', 'This account is suspended.');
    if (!found || refusal)
      throw new ProblemError(
        'unauthorized',
        `Send a valid API key as the bearer token (${refusal}).`,
      );

    const { id, tenantId, name, expiresAtMs } = found.subject.key!;
    return {
      keyId: id,
      tenantId,
      name,
      scopes: scopesInForce(found.subject, found.outcome.atMs) ?? [],
      expiresAt: expiresAtMs === null ? null : new Date(expiresAtMs).toISOString(),
      limits: limitBalancesOf(found.operation, found.outcome).filter(
        ({ mode }) => mode !== 'shadow',
      ),
    };
  }

  /** Few owners have any, so only they wait for the ledger. */
  private async dormantCredit({ subject, outcome }: Metered): Promise<DormantCredit[]> {
    const read = (): Promise<DormantCredit[]> =>
      readDormantCredit(this.database.prisma, subject, outcome.atMs);
    if ((await read()).length === 0) return [];
    await this.ledger.isCaughtUp(subject.tenant.id);
    return read();
  }

  private async read(
    requester: Requester,
    reference: Reference,
    labels?: Labels,
    everyLimit: boolean = true,
  ): Promise<Metered | undefined> {
    const action = { verb: 'read', everyLimit } as const;
    const [answer] = await this.metering.run(requester, [
      {
        reference,
        operationFor: (subject, nowMs) => {
          if (isDeleted(subject)) return undefined;
          const inForce = labelsInForce(subject.key?.labels, labels);
          return resolve(subject, action, NO_AMOUNTS, inForce, nowMs);
        },
      },
    ]);
    if (answer === 'unavailable') throw storeAway();
    return typeof answer === 'object' ? answer : undefined;
  }
}
