import type { CreatePriceList } from '@weir/sdk';

/**
 * The list that the example starts with. From then on it lives in Weir, and changes with no deploy.
 * A rate in millionths of a dollar for a token is also dollars for a million.
 */
export const PRICE_LIST: CreatePriceList = {
  name: 'Example models',
  meter: 'microUsd',
  prices: [
    { when: { model: 'small-1' }, rates: { inputTokens: '3', outputTokens: '15' } },
    { when: { model: 'large-1' }, rates: { inputTokens: '15', outputTokens: '75' } },
  ],
};
