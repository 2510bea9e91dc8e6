import { madeByQuerySchema } from '../audit';
import { pageOf } from '../primitives';
import {
  createWebhookSchema,
  deliveryQuerySchema,
  deliverySchema,
  issuedWebhookSchema,
  resendSchema,
  resentSchema,
  rotateWebhookSchema,
  updateWebhookSchema,
  webhookSchema,
} from '../webhook';
import type { Route } from './route';

export const webhookRoutes = {
  createWebhook: {
    method: 'POST',
    path: '/v1/webhooks',
    summary: 'Create a webhook',
    access: 'write',
    body: createWebhookSchema,
    status: 201,
    response: issuedWebhookSchema,
  },
  listWebhooks: {
    method: 'GET',
    path: '/v1/webhooks',
    summary: 'List webhooks',
    access: 'read',
    query: madeByQuerySchema,
    response: pageOf(webhookSchema),
  },
  getWebhook: {
    method: 'GET',
    path: '/v1/webhooks/:id',
    summary: 'Read a webhook',
    access: 'read',
    response: webhookSchema,
  },
  updateWebhook: {
    method: 'PATCH',
    path: '/v1/webhooks/:id',
    summary: 'Change a webhook',
    access: 'write',
    body: updateWebhookSchema,
    response: webhookSchema,
    problems: ['version_conflict'],
  },
  deleteWebhook: {
    method: 'DELETE',
    path: '/v1/webhooks/:id',
    summary: 'Delete a webhook',
    access: 'write',
    status: 204,
  },
  rotateWebhook: {
    method: 'POST',
    path: '/v1/webhooks/:id/rotate',
    summary: 'Give a webhook a new signing secret',
    access: 'write',
    body: rotateWebhookSchema,
    response: issuedWebhookSchema,
  },
  testWebhook: {
    method: 'POST',
    path: '/v1/webhooks/:id/test',
    summary: 'Send a test event now',
    access: 'write',
    unkeyed: true,
    response: deliverySchema,
  },
  resendDeliveries: {
    method: 'POST',
    path: '/v1/webhooks/:id/resend',
    summary: 'Send failed deliveries again',
    access: 'write',
    body: resendSchema,
    response: resentSchema,
  },
  listDeliveries: {
    method: 'GET',
    path: '/v1/webhooks/:id/deliveries',
    summary: "List a webhook's deliveries, newest first",
    access: 'read',
    query: deliveryQuerySchema,
    response: pageOf(deliverySchema),
  },
} as const satisfies Record<string, Route>;
