import { Inject, Injectable } from '@nestjs/common';
import type { Balance, Holds, LimitBalance, OwnBalance, OwnerKind } from '@weir/contracts';
import { type Engine, limitStatusOf, NO_AMOUNTS, type Outcome, type Tally } from '@weir/engine';
import type { Reference } from '../directory/lookup-query';
import { barOn, isDeleted } from '../directory/standing';
import { type Asker, type Metered, operationOn } from '../metering/call';
import { Metering } from '../metering/metering.service';
import { ENGINE } from '../platform/engine';
import { sha256 } from '../platform/ids';
import { notFound, ProblemError } from '../platform/problem';

const LISTED_HOLDS = 100;

function storeAway(): ProblemError {
  return new ProblemError('unavailable', 'Balances cannot be read now. Try again shortly.');
}

function balancesOf({ readings, atMs }: Outcome): LimitBalance[] {
  return readings.map((reading) => {
    const { term } = reading;
    const status = { debt: 0, ...limitStatusOf(reading, atMs), meter: term.meter, mode: term.mode };
    if (term.kind === 'bucket') return status;
    const { used, held, granted } = reading.balance as Tally;
    if (term.kind === 'concurrency') return { ...status, held };
    return { ...status, period: term.period, used, held, granted };
  });
}

/** Live balances, read through the same fence as decisions. */
@Injectable()
export class Balances {
  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly metering: Metering,
  ) {}

  async of(asker: Asker, kind: OwnerKind, id: string): Promise<Balance> {
    const found = await this.read(asker, { kind, value: id });
    if (!found) throw notFound(kind);
    return { limits: balancesOf(found.outcome) };
  }

  async ofHolder(secret: string | undefined): Promise<OwnBalance> {
    const found =
      secret && (await this.read({ tenantId: null }, { kind: 'secret', value: sha256(secret) }));
    const bar = found ? barOn(found.subject, undefined, found.outcome.atMs) : 'key_unknown';
    if (bar === 'tenant_suspended')
      throw new ProblemError('forbidden', 'This account is suspended.');
    if (!found || bar)
      throw new ProblemError('unauthorized', `Send a valid API key as the bearer token (${bar}).`);

    const { id, tenantId, name, scopes, expiresAtMs } = found.subject.key!;
    return {
      keyId: id,
      tenantId,
      name,
      scopes: scopes ?? [],
      expiresAt: expiresAtMs === null ? null : new Date(expiresAtMs).toISOString(),
      limits: balancesOf(found.outcome).filter(({ mode }) => mode !== 'shadow'),
    };
  }

  async holdsOf(asker: Asker, kind: OwnerKind, id: string): Promise<Holds> {
    const found = await this.read(asker, { kind, value: id });
    if (!found) throw notFound(kind);
    const ofTenant = await this.engine.openHolds(found.subject.tenant.id).catch(() => {
      throw storeAway();
    });
    const holds = kind === 'key' ? ofTenant.filter(({ keyId }) => keyId === id) : ofTenant;
    const items = holds.slice(0, LISTED_HOLDS).map(({ keyId, cost, expiresAtMs }) => ({
      keyId,
      cost,
      expiresAt: new Date(expiresAtMs).toISOString(),
    }));
    return { items, total: holds.length };
  }

  private async read(asker: Asker, reference: Reference): Promise<Metered | undefined> {
    const [answer] = await this.metering.run(asker, [
      {
        reference,
        operationFor: (subject) =>
          isDeleted(subject) ? undefined : operationOn(subject, 'read', NO_AMOUNTS),
      },
    ]);
    if (answer === 'unavailable') throw storeAway();
    return answer === 'key_unknown' ? undefined : answer;
  }
}
