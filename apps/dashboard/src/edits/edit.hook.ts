import { useQueryClient } from '@tanstack/react-query';
import type { Key, Operator, Plan, PriceList, Tenant, Webhook } from '@weir/contracts';
import { useState } from 'react';
import { call } from '../api/api.client';
import { ApiError, hasCode } from '../api/api.error';
import { useRead } from '../api/api.hooks';
import { changedFields, type Choices, type Clash, merge } from './merge';

interface Resources {
  key: Key;
  plan: Plan;
  tenant: Tenant;
  operator: Operator;
  webhook: Webhook;
  priceList: PriceList;
}

const ROUTES = {
  key: { get: 'getKey', update: 'updateKey' },
  plan: { get: 'getPlan', update: 'updatePlan' },
  tenant: { get: 'getTenant', update: 'updateTenant' },
  operator: { get: 'getOperator', update: 'updateOperator' },
  webhook: { get: 'getWebhook', update: 'updateWebhook' },
  priceList: { get: 'getPriceList', update: 'updatePriceList' },
} as const;

const MAX_ATTEMPTS = 3;

export interface Clashes {
  clashes: Clash[];
  choices: Choices;
  choose(clash: Clash, side: Choices[string]): void;
}

/** The credit that the API has refused to take out of force without consent. */
export interface CreditInUse {
  facts: string[];
  isAgreed: boolean;
  agree(isAgreed: boolean): void;
}

export interface Edit<Resource> extends Clashes {
  creditInUse?: CreditInUse;
  latest: Resource;
  /** `latest` as saving would leave it. */
  result: Resource;
  /** `adapt` gives the fields to save in place of those of `result`. */
  save(
    adapt?: (result: Resource, latest: Resource) => object,
    allowDormantCredit?: boolean,
  ): Promise<Resource>;
}

/** A form that is still being typed in need not be valid. */
function validOrNone(read: () => object): object {
  try {
    return read();
  } catch (error) {
    if (error instanceof ApiError) return {};
    throw error;
  }
}

/**
 * An edit that started from `base`, and keeps what others have saved since. `readMine` gives the
 * form's fields as the API would answer them, or throws what is wrong with them.
 */
export function useEdit<Type extends keyof Resources>(
  type: Type,
  base: Resources[Type],
  readMine: () => object,
): Edit<Resources[Type]> {
  type Resource = Resources[Type];
  const { get, update } = ROUTES[type as keyof Resources];
  const { id } = base;
  const queryClient = useQueryClient();
  const [choices, setChoices] = useState<Choices>({});
  const latest = (useRead(get, { id }).data ?? base) as Resource;
  const { merged, clashes } = merge(base, validOrNone(readMine), latest, choices);

  const result = { ...latest, ...merged };
  // Consent is to these limits. Others may put other credit at stake.
  const limits = JSON.stringify((result as { limits?: unknown }).limits) ?? '';
  const [refusal, setRefusal] = useState<{ limits: string; facts: string[]; isAgreed: boolean }>();
  const creditInUse =
    refusal?.limits === limits
      ? { ...refusal, agree: (isAgreed: boolean) => setRefusal({ ...refusal, isAgreed }) }
      : undefined;

  const save: Edit<Resource>['save'] = async (adapt, isAgreed) => {
    const allowDormantCredit = isAgreed || creditInUse?.isAgreed || undefined;
    const mine = readMine();
    let failure: unknown;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      // After a lost answer, this is also what tells whether the edit was saved.
      const current = (await call(get, { id }).catch((error: unknown) => {
        throw hasCode(failure, 'unavailable') ? failure : error;
      })) as Resource;
      queryClient.setQueryData([get, { id }], current);
      const { merged, clashes } = merge(base, mine, current, choices);
      if (clashes.some((clash) => !choices[clash.id])) {
        throw new ApiError('version_conflict', 'Choose what to keep, then save again.');
      }
      const changes = changedFields(current, adapt?.({ ...current, ...merged }, current) ?? merged);
      if (Object.keys(changes).length === 0) return current;
      try {
        const body = { ...changes, version: current.version, allowDormantCredit };
        return (await call(update, { id, body })) as Resource;
      } catch (error) {
        if (hasCode(error, 'credit_in_use')) {
          const facts = (error as ApiError).errors.map(({ message }) => message);
          setRefusal({ limits, facts, isAgreed: false });
          throw new ApiError('credit_in_use', 'Nothing was saved, as credit is at stake.');
        }
        if (!hasCode(error, 'version_conflict') && !hasCode(error, 'unavailable')) throw error;
        failure = error;
      }
    }
    throw failure;
  };

  return {
    latest,
    result,
    creditInUse,
    clashes,
    choices,
    choose: (clash, side) => setChoices({ ...choices, [clash.id]: side }),
    save,
  };
}
