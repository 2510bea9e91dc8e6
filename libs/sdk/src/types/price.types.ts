import type { Condition, ConditionInput } from './label.types';
import type { PageQuery } from './page.types';

/** `Rate` is what one of a meter costs, in the list's meter: a decimal of up to 12 places. */
interface PriceOf<When, Rate> {
  /** The labels that a call must have. Any call if left out. */
  when?: When;
  /** When it takes over from earlier prices with the same `when`. */
  from?: string;
  rates: Record<string, Rate>;
  /** If `meters` add up to more than `count`, the whole call takes these rates. */
  above?: { meters: string[]; count: number; rates: Record<string, Rate> };
}

export type PriceInput = PriceOf<ConditionInput, string | number>;
export type Price = PriceOf<Condition, string>;

export interface CreatePriceList {
  name: string;
  externalId?: string | null;
  /** What prices are in, such as `microUsd`. */
  meter: string;
  /** The first whose `when` matches a call counts. */
  prices?: PriceInput[] | null;
}

export interface UpdatePriceList extends Partial<CreatePriceList> {
  /** The version that was read. A stale one is `version_conflict`. */
  version?: number;
}

export interface PriceListQuery extends PageQuery {
  externalId?: string;
}

export interface PriceListSummary {
  id: string;
  name: string;
  externalId?: string;
  /** The name of the applied file that has it, if any. */
  managedBy?: string;
  meter: string;
  priceCount: number;
  version: number;
  createdAt: string;
  updatedAt: string;
}

export interface PriceList extends PriceListSummary {
  prices: Price[];
}

export type PriceListVersion = Pick<
  PriceList,
  'version' | 'name' | 'meter' | 'prices' | 'createdAt'
>;

export interface UnpricedCalls {
  /** Those of the calls' labels that the list goes by. */
  labels: Record<string, string>;
  /** The meters that had no rate. */
  meters: string[];
  /** Checks and reservations. */
  refused: number;
  /** Charges and settlements, which cost less than they should. */
  recorded: number;
  lastAt: string;
}
