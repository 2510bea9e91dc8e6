import {
  createPlanSchema,
  planQuerySchema,
  planSchema,
  planVersionSchema,
  previewRequestSchema,
  previewSchema,
  updatePlanSchema,
} from '../plan';
import { pageOf, pageQuerySchema } from '../primitives';
import type { Route } from './route';

export const planRoutes = {
  createPlan: {
    method: 'POST',
    path: '/v1/plans',
    summary: 'Create a plan',
    access: 'write',
    body: createPlanSchema,
    status: 201,
    response: planSchema,
    problems: ['already_exists'],
  },
  listPlans: {
    method: 'GET',
    path: '/v1/plans',
    summary: 'List plans',
    access: 'read',
    query: planQuerySchema,
    response: pageOf(planSchema),
  },
  getPlan: {
    method: 'GET',
    path: '/v1/plans/:id',
    summary: 'Read a plan',
    access: 'read',
    response: planSchema,
  },
  updatePlan: {
    method: 'PATCH',
    path: '/v1/plans/:id',
    summary: 'Change a plan',
    access: 'write',
    body: updatePlanSchema,
    response: planSchema,
    problems: ['version_conflict', 'already_exists', 'credit_in_use'],
  },
  deletePlan: {
    method: 'DELETE',
    path: '/v1/plans/:id',
    summary: 'Delete a plan',
    access: 'write',
    status: 204,
    problems: ['plan_in_use'],
  },
  listPlanVersions: {
    method: 'GET',
    path: '/v1/plans/:id/versions',
    summary: "List a plan's versions, newest first",
    access: 'read',
    query: pageQuerySchema,
    response: pageOf(planVersionSchema),
  },
  previewPlan: {
    method: 'POST',
    path: '/v1/plans/:id/preview',
    summary: 'Replay the last 24 hours of demand against proposed limits',
    access: 'read',
    body: previewRequestSchema,
    response: previewSchema,
  },
} as const satisfies Record<string, Route>;
