import { applyQuerySchema, applyResultSchema, configSchema } from '../config';
import type { Route } from './route';

export const configRoutes = {
  apply: {
    method: 'POST',
    path: '/v1/apply',
    summary: 'Make plans, tenants, keys and webhooks match a file',
    access: 'platform',
    unkeyed: true,
    query: applyQuerySchema,
    body: configSchema,
    response: applyResultSchema,
    problems: ['plan_in_use', 'price_list_in_use', 'tenant_has_keys', 'credit_in_use'],
  },
} as const satisfies Record<string, Route>;
