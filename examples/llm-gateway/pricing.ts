import type { Cost, LimitInput } from '@weir/sdk';
import type { Usage } from './events';

/** In millionths of a dollar, so that money is whole numbers: $3 and $15 for a million tokens. */
const MICRO_USD_PER_PROMPT_TOKEN = 3;
const MICRO_USD_PER_COMPLETION_TOKEN = 15;

export function costOf({ prompt_tokens, completion_tokens }: Usage): Cost {
  return {
    tokens: prompt_tokens + completion_tokens,
    microUsd:
      prompt_tokens * MICRO_USD_PER_PROMPT_TOKEN +
      completion_tokens * MICRO_USD_PER_COMPLETION_TOKEN,
  };
}

export interface Allowance {
  requestsPerMinute: number;
  tokensPerMinute: number;
  usdPerMonth: number;
  streams: number;
}

/** The same four limits serve a key and its team. */
export function limitsOf(allowance: Allowance): LimitInput[] {
  const perMinute = (name: string, meter: string, amount: number): LimitInput => ({
    name,
    kind: 'bucket',
    meter,
    capacity: amount,
    refill: amount,
    intervalMs: 60_000,
  });
  const amount = Math.round(allowance.usdPerMonth * 1e6);
  return [
    perMinute('requests', 'permits', allowance.requestsPerMinute),
    perMinute('tokens', 'tokens', allowance.tokensPerMinute),
    { name: 'spend', kind: 'budget', meter: 'microUsd', amount, period: 'month' },
    { name: 'streams', kind: 'concurrency', max: allowance.streams },
  ];
}
