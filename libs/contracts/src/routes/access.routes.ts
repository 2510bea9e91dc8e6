import {
  accessTokenSchema,
  createAccessTokenSchema,
  invitationSchema,
  inviteOperatorSchema,
  issuedAccessTokenSchema,
  operatorSchema,
  updateOperatorSchema,
} from '../access';
import { madeByQuerySchema } from '../audit';
import { pageOf } from '../primitives';
import type { Route } from './route';

export const accessRoutes = {
  createAccessToken: {
    method: 'POST',
    path: '/v1/access-tokens',
    summary: 'Create an access token',
    access: 'write',
    body: createAccessTokenSchema,
    status: 201,
    response: issuedAccessTokenSchema,
  },
  listAccessTokens: {
    method: 'GET',
    path: '/v1/access-tokens',
    summary: 'List access tokens',
    access: 'read',
    query: madeByQuerySchema,
    response: pageOf(accessTokenSchema),
  },
  getAccessToken: {
    method: 'GET',
    path: '/v1/access-tokens/:id',
    summary: 'Read an access token',
    access: 'read',
    response: accessTokenSchema,
  },
  deleteAccessToken: {
    method: 'DELETE',
    path: '/v1/access-tokens/:id',
    summary: 'Revoke an access token',
    access: 'write',
    status: 204,
  },
  inviteOperator: {
    method: 'POST',
    path: '/v1/operators',
    summary: 'Invite an operator',
    access: 'write',
    body: inviteOperatorSchema,
    status: 201,
    response: invitationSchema,
    problems: ['already_exists'],
  },
  listOperators: {
    method: 'GET',
    path: '/v1/operators',
    summary: 'List operators',
    access: 'read',
    query: madeByQuerySchema,
    response: pageOf(operatorSchema),
  },
  updateOperator: {
    method: 'PATCH',
    path: '/v1/operators/:id',
    summary: "Change an operator's name or role",
    access: 'write',
    body: updateOperatorSchema,
    response: operatorSchema,
    problems: ['last_admin'],
  },
  renewOperatorLink: {
    method: 'POST',
    path: '/v1/operators/:id/link',
    summary: 'Make a new invitation or password-reset link',
    access: 'write',
    response: invitationSchema,
  },
  deleteOperator: {
    method: 'DELETE',
    path: '/v1/operators/:id',
    summary: 'Remove an operator',
    access: 'write',
    status: 204,
    problems: ['last_admin'],
  },
} as const satisfies Record<string, Route>;
