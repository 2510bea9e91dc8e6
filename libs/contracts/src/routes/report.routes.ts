import { auditEventSchema, auditQuerySchema } from '../audit';
import { pageOf } from '../primitives';
import { refusalsSchema, usageFilterSchema, usageQuerySchema, usageSchema } from '../usage';
import type { Route } from './route';

export const reportRoutes = {
  getUsage: {
    method: 'GET',
    path: '/v1/usage',
    summary: 'Report calls, refusals and cost',
    access: 'read',
    query: usageQuerySchema,
    response: usageSchema,
  },
  listRefusals: {
    method: 'GET',
    path: '/v1/usage/refusals',
    summary: 'Count refusals by limit and plan version',
    access: 'read',
    query: usageFilterSchema,
    response: refusalsSchema,
  },
  listAuditEvents: {
    method: 'GET',
    path: '/v1/audit-events',
    summary: 'List changes, newest first',
    access: 'read',
    query: auditQuerySchema,
    response: pageOf(auditEventSchema),
  },
} as const satisfies Record<string, Route>;
