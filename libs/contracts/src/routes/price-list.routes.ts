import { z } from 'zod';
import {
  createPriceListSchema,
  MAX_PRICE_LIST_BYTES,
  priceListQuerySchema,
  priceListSchema,
  priceListSummarySchema,
  priceListVersionSchema,
  unpricedCallsSchema,
  updatePriceListSchema,
} from '../prices/price-list';
import { pageOf, pageQuerySchema } from '../primitives';
import type { Route } from './route';

export const priceListRoutes = {
  createPriceList: {
    method: 'POST',
    path: '/v1/price-lists',
    summary: 'Create a price list',
    access: 'platform',
    body: createPriceListSchema,
    maxBodyBytes: MAX_PRICE_LIST_BYTES,
    status: 201,
    response: priceListSchema,
    problems: ['already_exists'],
  },
  listPriceLists: {
    method: 'GET',
    path: '/v1/price-lists',
    summary: 'List price lists, without their prices',
    access: 'monitor',
    query: priceListQuerySchema,
    response: pageOf(priceListSummarySchema),
  },
  getPriceList: {
    method: 'GET',
    path: '/v1/price-lists/:id',
    summary: 'Read a price list',
    access: 'monitor',
    response: priceListSchema,
  },
  updatePriceList: {
    method: 'PATCH',
    path: '/v1/price-lists/:id',
    summary: 'Change a price list',
    access: 'platform',
    body: updatePriceListSchema,
    maxBodyBytes: MAX_PRICE_LIST_BYTES,
    response: priceListSchema,
    problems: ['version_conflict', 'already_exists'],
  },
  deletePriceList: {
    method: 'DELETE',
    path: '/v1/price-lists/:id',
    summary: 'Delete a price list',
    access: 'platform',
    status: 204,
    problems: ['price_list_in_use'],
  },
  listPriceListVersions: {
    method: 'GET',
    path: '/v1/price-lists/:id/versions',
    summary: "List a price list's versions, newest first, up to 10,000 prices to a page",
    access: 'monitor',
    query: pageQuerySchema.omit({ q: true }),
    response: pageOf(priceListVersionSchema),
  },
  listUnpricedCalls: {
    method: 'GET',
    path: '/v1/price-lists/:id/unpriced',
    summary: 'List what a price list had no rate for in the last 30 days',
    access: 'monitor',
    response: z.object({ items: z.array(unpricedCallsSchema) }),
  },
} as const satisfies Record<string, Route>;
