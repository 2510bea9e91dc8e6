import type { Config } from '@weir/sdk';

/** What a call costs once the allowance and any credit are spent: $2 a thousand. */
export const OVERAGE_MICRO_USD = 2000;
/** Credit is cheaper: $1 a thousand. */
export const CALLS_PER_CENT = 10;
export const CREDIT_LASTS_MS = 365 * 86_400_000;

export const PLANS: Config = {
  plans: [
    {
      externalId: 'free',
      name: 'Free',
      limits: [
        { name: 'included', kind: 'budget', amount: 1000, period: 'month', overflowTo: 'credit' },
        { name: 'credit', kind: 'budget', amount: 0, period: 'lifetime' },
      ],
    },
    {
      externalId: 'trial',
      name: 'Trial',
      limits: [{ name: 'included', kind: 'budget', amount: 10_000, period: 'month' }],
    },
    {
      externalId: 'pro',
      name: 'Pro',
      callLogDays: 90,
      limits: [
        {
          name: 'included',
          kind: 'budget',
          amount: 100_000,
          period: 'month',
          overflowTo: 'credit',
        },
        { name: 'credit', kind: 'budget', amount: 0, period: 'lifetime', overflowTo: 'overage' },
        { name: 'overage', kind: 'budget', amount: 50_000, period: 'month' },
      ],
    },
  ],
};
