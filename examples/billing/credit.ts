import type { Weir } from '@weir/sdk';
import type Stripe from 'stripe';
import { CALLS_PER_CENT, CREDIT_LASTS_MS } from './plans';

/**
 * Grants the credit that a charge bought, and voids it once the charge is refunded in full. Events
 * come again and in any order, so each makes the very same grant, whose expiry follows from the charge.
 */
export async function followCharge(weir: Weir, charge: Stripe.Charge): Promise<void> {
  const { id, customer, currency } = charge;
  if (charge.metadata.buys !== 'credit' || !charge.captured) return;
  if (typeof customer !== 'string') throw new Error(`The charge ${id} has no customer`);
  if (currency !== 'usd') throw new Error(`The charge ${id} is in ${currency}, not usd`);
  const [tenant] = (await weir.tenants.page({ externalId: customer })).items;
  if (!tenant) throw new Error(`No tenant has the external id ${customer}`);

  const { grantId } = await weir.tenants.grant(tenant.id, {
    limitName: 'credit',
    amount: charge.amount_captured * CALLS_PER_CENT,
    expiresAt: new Date(charge.created * 1000 + CREDIT_LASTS_MS).toISOString(),
    idempotencyKey: id,
  });
  if (charge.refunded) await weir.tenants.voidGrant(tenant.id, grantId);
}
