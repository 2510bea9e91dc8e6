import { auditEventSchema, auditQuerySchema } from '../audit';
import { callLogQuerySchema, callLogSchema } from '../call-log';
import { pageOf } from '../primitives';
import { refusalLogQuerySchema, refusalLogSchema } from '../refusal-log';
import { statementQuerySchema, statementSchema } from '../statement';
import {
  labelNamesQuerySchema,
  labelNameUsesSchema,
  refusalsSchema,
  usageFilterSchema,
  usageQuerySchema,
  usageSchema,
} from '../usage';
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
  listLabelNames: {
    method: 'GET',
    path: '/v1/usage/labels',
    summary: 'List the names of the labels that calls have carried',
    access: 'read',
    query: labelNamesQuerySchema,
    response: labelNameUsesSchema,
  },
  listRefusedCalls: {
    method: 'GET',
    path: '/v1/refusals',
    summary: 'List refused calls, newest first',
    access: 'read',
    query: refusalLogQuerySchema,
    response: refusalLogSchema,
  },
  listLoggedCalls: {
    method: 'GET',
    path: '/v1/call-log',
    summary: 'List the allowed calls of tenants that keep a call log, newest first',
    access: 'read',
    query: callLogQuerySchema,
    response: callLogSchema,
  },
  listStatements: {
    method: 'GET',
    path: '/v1/statements',
    summary: 'List statements, one for each tenant and billing month',
    access: 'read',
    query: statementQuerySchema,
    response: pageOf(statementSchema),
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
