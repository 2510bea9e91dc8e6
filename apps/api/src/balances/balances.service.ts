import { Injectable } from '@nestjs/common';
import type { Balance, Labels, OwnBalance, OwnerKind } from '@weir/contracts';
import { limitBalancesOf, NO_AMOUNTS, resolve } from '@weir/engine';
import { isDeleted, refusalFor, scopesInForce } from '../catalog/owners/eligibility';
import type { Reference } from '../catalog/owners/lookup-query';
import { type Requester, labelsInForce, type Metered } from '../decisions/metering/call';
import { Metering } from '../decisions/metering/metering.service';
import { notFound, ProblemError } from '../platform/http/problem';
import { sha256 } from '../platform/ids';

function storeAway(): ProblemError {
  return new ProblemError('unavailable', 'Balances cannot be read now. Try again shortly.');
}

/** Live balances, read through the same fence as decisions. */
@Injectable()
export class Balances {
  constructor(private readonly metering: Metering) {}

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
    return { limits: limitBalancesOf(found.operation, found.outcome) };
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
    return answer === 'key_unknown' ? undefined : answer;
  }
}
