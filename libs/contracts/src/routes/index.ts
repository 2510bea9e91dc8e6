import { accessRoutes } from './access.routes';
import { balanceRoutes } from './balance.routes';
import { configRoutes } from './config.routes';
import { decisionRoutes } from './decision.routes';
import { keyRoutes } from './key.routes';
import { planRoutes } from './plan.routes';
import { portalRoutes } from './portal.routes';
import { priceListRoutes } from './price-list.routes';
import { reportRoutes } from './report.routes';
import { sessionRoutes } from './session.routes';
import { tenantRoutes } from './tenant.routes';
import { webhookRoutes } from './webhook.routes';

export * from './route';

/** Every JSON route under /v1. Controllers, the dashboard and the OpenAPI document follow it. */
export const routes = {
  ...decisionRoutes,
  ...tenantRoutes,
  ...planRoutes,
  ...priceListRoutes,
  ...configRoutes,
  ...keyRoutes,
  ...balanceRoutes,
  ...reportRoutes,
  ...accessRoutes,
  ...webhookRoutes,
  ...portalRoutes,
  ...sessionRoutes,
};

export type Routes = typeof routes;
export type RouteName = keyof Routes;
