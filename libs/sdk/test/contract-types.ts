// The SDK's plain types, held equal to the contracts. `npm run typecheck` is what runs this.
import type { routes } from '@weir/contracts';
import type * as Sdk from '@weir/sdk';
import type { z } from 'zod';

type Routes = typeof routes;
type Schema<Name extends keyof Routes, Part> = Routes[Name][Part & keyof Routes[Name]];
type Body<Name extends keyof Routes> = z.input<Schema<Name, 'body'>>;
type Query<Name extends keyof Routes> = Partial<z.output<Schema<Name, 'query'>>>;
type Answer<Name extends keyof Routes> = z.output<Schema<Name, 'response'>>;

/** Interfaces and aliases alike as bare structure, at every depth. */
type Plain<T> = T extends object ? { [Field in keyof T]: Plain<T[Field]> } : T;
/** Stricter than assigning both ways, which misses an optional field on one side only. */
type Same<A, B> =
  (<T>() => T extends Plain<A> ? 1 : 2) extends <T>() => T extends Plain<B> ? 1 : 2 ? true : false;
type Holds<Claim extends true> = Claim;

export type Decisions = [
  Holds<Same<Sdk.CheckRequest, Body<'check'>>>,
  Holds<Same<Sdk.ReserveRequest, Body<'reserve'>>>,
  Holds<Same<Sdk.ChargeRequest, Body<'charge'>>>,
  Holds<Same<Sdk.SimulateRequest, Body<'simulate'>>>,
  Holds<Same<Sdk.Decision, Answer<'check'>>>,
  Holds<Same<Sdk.OwnBalance, Answer<'getOwnBalance'>>>,
  Holds<Same<Sdk.Balance, Answer<'getKeyBalance'>>>,
  Holds<Same<Sdk.Holds, Answer<'listKeyHolds'>>>,
  Holds<Same<Sdk.GrantRequest, Body<'grantToKey'>>>,
  Holds<Same<Sdk.GrantedBalance, Answer<'grantToKey'>>>,
  Holds<Same<Sdk.GrantQuery, Query<'listKeyGrants'>>>,
  Holds<Same<Sdk.Page<Sdk.Grant>, Answer<'listKeyGrants'>>>,
];

export type Management = [
  Holds<Same<Sdk.CreateTenant, Body<'createTenant'>>>,
  Holds<Same<Sdk.UpdateTenant, Body<'updateTenant'>>>,
  Holds<Same<Sdk.TenantQuery, Query<'listTenants'>>>,
  Holds<Same<Sdk.Page<Sdk.Tenant>, Answer<'listTenants'>>>,
  Holds<Same<Sdk.CreatePortalLink, Body<'createPortalLink'>>>,
  Holds<Same<Sdk.PortalLink, Answer<'createPortalLink'>>>,
  Holds<Same<Sdk.Page<Sdk.LivePortalLink>, Answer<'listPortalLinks'>>>,
  Holds<Same<Sdk.MadeByQuery, Query<'listWebhooks'>>>,
  Holds<Same<Sdk.CreatePlan, Body<'createPlan'>>>,
  Holds<Same<Sdk.UpdatePlan, Body<'updatePlan'>>>,
  Holds<Same<Sdk.PlanQuery, Query<'listPlans'>>>,
  Holds<Same<Sdk.AccessTokenQuery, Query<'listAccessTokens'>>>,
  Holds<Same<Sdk.Plan, Answer<'getPlan'>>>,
  Holds<Same<Sdk.Page<Sdk.PlanVersion>, Answer<'listPlanVersions'>>>,
  Holds<Same<Sdk.Preview, Answer<'previewPlan'>>>,
  Holds<Same<Sdk.CreatePriceList, Body<'createPriceList'>>>,
  Holds<Same<Sdk.UpdatePriceList, Body<'updatePriceList'>>>,
  Holds<Same<Sdk.PriceListQuery, Query<'listPriceLists'>>>,
  Holds<Same<Sdk.PriceList, Answer<'getPriceList'>>>,
  Holds<Same<Sdk.Page<Sdk.PriceListSummary>, Answer<'listPriceLists'>>>,
  Holds<Same<Sdk.Page<Sdk.PriceListVersion>, Answer<'listPriceListVersions'>>>,
  Holds<Same<Sdk.UnpricedCalls[], Answer<'listUnpricedCalls'>['items']>>,
  Holds<Same<Sdk.Config, Body<'apply'>>>,
  Holds<Same<Sdk.ApplyQuery, Query<'apply'>>>,
  Holds<Same<Sdk.ApplyResult, Answer<'apply'>>>,
  Holds<Same<Sdk.CreateKey, Body<'createKey'>>>,
  Holds<Same<Sdk.UpdateKey, Body<'updateKey'>>>,
  Holds<Same<Sdk.KeyQuery, Query<'listKeys'>>>,
  Holds<Same<Sdk.IssuedKey, Answer<'createKey'>>>,
  Holds<Same<Sdk.ImportQuery, Query<'importKeys'>>>,
  Holds<Same<Sdk.ImportResult, Answer<'importKeys'>>>,
  Holds<Same<Sdk.SearchHit[], Answer<'search'>['items']>>,
  Holds<Same<Sdk.CreateAccessToken, Body<'createAccessToken'>>>,
  Holds<Same<Sdk.IssuedAccessToken, Answer<'createAccessToken'>>>,
  Holds<Same<Sdk.InviteOperator, Body<'inviteOperator'>>>,
  Holds<Same<Sdk.UpdateOperator, Body<'updateOperator'>>>,
  Holds<Same<Sdk.Invitation, Answer<'inviteOperator'>>>,
  Holds<Same<Sdk.CreateWebhook, Body<'createWebhook'>>>,
  Holds<Same<Sdk.UpdateWebhook, Body<'updateWebhook'>>>,
  Holds<Same<Sdk.IssuedWebhook, Answer<'createWebhook'>>>,
  Holds<Same<Sdk.DeliveryQuery, Query<'listDeliveries'>>>,
  Holds<Same<Sdk.Delivery, Answer<'testWebhook'>>>,
];

export type Reports = [
  Holds<Same<Omit<Sdk.UsageQuery & Sdk.CsvOptions, 'labels'>, Omit<Query<'getUsage'>, 'format'>>>,
  Holds<Same<Sdk.Usage, Answer<'getUsage'>>>,
  Holds<Same<Omit<Sdk.UsageFilter, 'labels'>, Query<'listRefusals'>>>,
  Holds<Same<Sdk.Refusals, Answer<'listRefusals'>>>,
  Holds<Same<Sdk.LabelNameUse[], Answer<'listLabelNames'>['items']>>,
  Holds<Same<Omit<Sdk.RefusalLogQuery, 'labels'>, Query<'listRefusedCalls'>>>,
  Holds<Same<Omit<Sdk.CallLogQuery, 'labels'>, Omit<Query<'listLoggedCalls'>, 'format'>>>,
  Holds<Same<Sdk.Page<Sdk.LoggedCall>, Answer<'listLoggedCalls'>>>,
  Holds<Same<Sdk.RefusalLog, Answer<'listRefusedCalls'>>>,
  Holds<Same<Sdk.BudgetQuery, Query<'listBudgetOutlooks'>>>,
  Holds<Same<Sdk.BudgetOutlook[], Answer<'listBudgetOutlooks'>['items']>>,
  Holds<Same<Sdk.StatementQuery & Sdk.CsvOptions, Omit<Query<'listStatements'>, 'format'>>>,
  Holds<Same<Sdk.Page<Sdk.Statement>, Answer<'listStatements'>>>,
  Holds<Same<Sdk.AuditQuery, Query<'listAuditEvents'>>>,
  Holds<Same<Sdk.Page<Sdk.AuditEvent>, Answer<'listAuditEvents'>>>,
];

export type TheComparisonCanFail = [
  // @ts-expect-error: a missing optional field
  Holds<Same<Omit<Sdk.Decision, 'waitMs'>, Answer<'check'>>>,
  // @ts-expect-error: a difference deep inside
  Holds<Same<{ limits: Omit<Sdk.LimitBalance, 'held'>[] }, Answer<'getKeyBalance'>>>,
];
