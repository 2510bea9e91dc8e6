import { pageOf } from '../primitives';
import {
  createTenantSchema,
  deleteTenantQuerySchema,
  erasedSchema,
  eraseSchema,
  tenantQuerySchema,
  tenantSchema,
  updateTenantSchema,
} from '../tenant';
import type { Route } from './route';

export const tenantRoutes = {
  createTenant: {
    method: 'POST',
    path: '/v1/tenants',
    summary: 'Create a tenant',
    access: 'platform',
    body: createTenantSchema,
    status: 201,
    response: tenantSchema,
    problems: ['already_exists'],
  },
  listTenants: {
    method: 'GET',
    path: '/v1/tenants',
    summary: 'List tenants',
    access: 'read',
    query: tenantQuerySchema,
    response: pageOf(tenantSchema),
  },
  getTenant: {
    method: 'GET',
    path: '/v1/tenants/:id',
    summary: 'Read a tenant',
    access: 'read',
    response: tenantSchema,
  },
  updateTenant: {
    method: 'PATCH',
    path: '/v1/tenants/:id',
    summary: 'Change a tenant',
    access: 'platform',
    body: updateTenantSchema,
    response: tenantSchema,
    problems: ['already_exists', 'version_conflict', 'credit_in_use'],
  },
  eraseEndUser: {
    method: 'POST',
    path: '/v1/tenants/:id/erase',
    summary: 'Erase an end user',
    access: 'platform',
    body: eraseSchema,
    response: erasedSchema,
    problems: ['label_in_use'],
    unkeyed: true,
  },
  deleteTenant: {
    method: 'DELETE',
    path: '/v1/tenants/:id',
    summary: 'Delete a tenant',
    access: 'platform',
    query: deleteTenantQuerySchema,
    status: 204,
    problems: ['tenant_has_keys'],
  },
} as const satisfies Record<string, Route>;
