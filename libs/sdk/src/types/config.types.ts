import type { CreateKey } from './key.types';
import type { CreatePlan } from './plan.types';
import type { CreatePriceList } from './price.types';
import type { CreateTenant } from './tenant.types';
import type { CreateWebhook, Webhook } from './webhook.types';

export interface PriceListEntry extends CreatePriceList {
  externalId: string;
}

export interface PlanEntry extends Omit<CreatePlan, 'tenantId' | 'priceListId'> {
  externalId: string;
  /** A price list's `externalId`. */
  priceList?: string | null;
  /** Makes the plan private to the tenant of this `externalId`. */
  tenant?: string | null;
}

export interface TenantEntry extends Omit<CreateTenant, 'planId' | 'nextPlan' | 'priceListId'> {
  externalId: string;
  /** A price list's `externalId`. */
  priceList?: string | null;
  /** A plan's `externalId`. If left out, the plan stays. */
  plan?: string | null;
  /** When `plan` changes: ends the billing month, and starts a whole new one. */
  restartMonth?: boolean;
  /** A plan that takes over later. If left out, what is scheduled stays. */
  nextPlan?: { plan: string; at?: string; restartMonth?: boolean } | null;
}

export interface KeyEntry extends Omit<CreateKey, 'tenantId' | 'planId' | 'nextPlan'> {
  externalId: string;
  /** Its tenant's `externalId`. */
  tenant: string;
  /** A plan's `externalId`. If left out, the plan stays. */
  plan?: string | null;
  /** A plan that takes over later. If left out, what is scheduled stays. */
  nextPlan?: { plan: string; at?: string } | null;
}

export interface WebhookEntry extends Omit<CreateWebhook, 'tenantId' | 'url'> {
  externalId: string;
  /** A tenant's `externalId`, to hear only of that one. */
  tenant?: string | null;
  /** If left out, it stays. */
  url?: string;
  /** If left out, it stays. */
  status?: Webhook['status'];
}

export interface Config {
  $schema?: string;
  /** Marks what this file creates, so that it can be pruned. */
  name?: string;
  priceLists?: PriceListEntry[] | null;
  plans?: PlanEntry[] | null;
  tenants?: TenantEntry[] | null;
  keys?: KeyEntry[] | null;
  webhooks?: WebhookEntry[] | null;
}

export interface ApplyQuery {
  dryRun?: boolean;
  /** With `false`, it fails rather than make a secret that the answer would hold. */
  secrets?: boolean;
  /** Deletes what a file of this name created, and this one no longer has. Keys are only disabled. */
  prune?: boolean;
  /** Lets the file take budgets that have unspent credit out of force. */
  allowDormantCredit?: boolean;
}

export interface ConfigChange {
  action: 'create' | 'update' | 'delete';
  type: 'priceList' | 'plan' | 'tenant' | 'key' | 'webhook';
  externalId: string;
  /** The `externalId` of the tenant of a key or webhook. */
  tenant?: string;
  /** Of a new key or webhook. It is not shown again. */
  secret?: string;
  /** As an entry of a file. */
  before: Record<string, unknown> | null;
  after: Record<string, unknown> | null;
  warnings: string[];
}

export interface ApplyResult {
  changes: ConfigChange[];
  /** About entries that changed nothing, if any. */
  warnings?: string[];
}
