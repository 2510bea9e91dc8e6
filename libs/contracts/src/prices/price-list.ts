import { z } from 'zod';
import { shownLabelsSchema } from '../label';
import { meterSchema } from '../limit';
import {
  externalIdSchema,
  idSchema,
  managedBySchema,
  nameSchema,
  pageQuerySchema,
  versionSchema,
} from '../primitives';
import { priceSchema, pricesSchema } from './price';

export const MAX_PRICE_LIST_BYTES = 10 * 1024 * 1024;
export const UNPRICED_KEPT_DAYS = 30;

export const priceListIdField = idSchema
  .nullish()
  .describe("Prices a tenant's calls: its own list, else its plan's. Only the platform sets it");

export const createPriceListSchema = z.strictObject({
  name: nameSchema,
  externalId: externalIdSchema.nullish(),
  meter: meterSchema.describe('What prices are in, such as microUsd'),
  prices: pricesSchema.nullish().describe('The first whose when matches a call counts'),
});
export const updatePriceListSchema = createPriceListSchema
  .partial()
  .extend({ version: versionSchema.optional() });

export const priceListQuerySchema = pageQuerySchema.extend({
  externalId: externalIdSchema.optional(),
});

export const priceListSummarySchema = z.object({
  id: z.string(),
  name: z.string(),
  externalId: z.string().optional(),
  managedBy: managedBySchema,
  meter: z.string(),
  priceCount: z.int(),
  version: z.int(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type PriceListSummary = z.infer<typeof priceListSummarySchema>;

export const priceListSchema = priceListSummarySchema.extend({ prices: z.array(priceSchema) });
export type PriceList = z.infer<typeof priceListSchema>;

export const priceListVersionSchema = priceListSchema.pick({
  version: true,
  name: true,
  meter: true,
  prices: true,
  createdAt: true,
});
export type PriceListVersion = z.infer<typeof priceListVersionSchema>;

export const unpricedCallsSchema = z.object({
  labels: shownLabelsSchema.describe("Those of the calls' labels that the list goes by"),
  meters: z.array(z.string()).describe('The meters that had no rate'),
  refused: z.number().describe('Checks and reservations'),
  recorded: z.number().describe('Charges and settlements, which cost less than they should'),
  lastAt: z.string(),
});
export type UnpricedCalls = z.infer<typeof unpricedCallsSchema>;
