import type { Statement, Weir } from '@weir/sdk';
import Fastify, { type FastifyInstance } from 'fastify';
import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import Stripe from 'stripe';
import { followCharge } from './credit';
import { invoice } from './invoicing';

/** What each side signs its messages with. */
export interface Secrets {
  weir: string;
  stripe: string;
}

const isForgery = (error: unknown): boolean =>
  error instanceof WebhookVerificationError ||
  error instanceof Stripe.errors.StripeSignatureVerificationError;

/** Keeps no state. It answers only once the other side has the message, so a failure is sent again. */
export function createBridge(weir: Weir, stripe: Stripe, secrets: Secrets): FastifyInstance {
  const bridge = Fastify({ logger: { level: 'error' } });
  // A signature is of the body as it was sent.
  bridge.addContentTypeParser('application/json', { parseAs: 'string' }, (_request, body, done) =>
    done(null, body),
  );
  bridge.setErrorHandler((error, request, reply) => {
    if (isForgery(error)) return reply.code(401).send();
    request.log.error(error);
    return reply.code(500).send();
  });

  bridge.post<{ Body: string }>('/weir', async ({ body, headers }, reply) => {
    const event = new Webhook(secrets.weir).verify(body, headers as Record<string, string>);
    const { type, data } = event as { type: string; data: Statement };
    if (type === 'period.closed') await invoice(stripe, data);
    return reply.code(204).send();
  });

  bridge.post<{ Body: string }>('/stripe', async ({ body, headers }, reply) => {
    const signature = headers['stripe-signature'] ?? '';
    const event = stripe.webhooks.constructEvent(body, signature, secrets.stripe);
    switch (event.type) {
      case 'charge.succeeded':
      case 'charge.captured':
      case 'charge.refunded':
        await followCharge(weir, event.data.object);
    }
    return reply.code(204).send();
  });
  return bridge;
}
