import type { Statement } from '@weir/sdk';
import type Stripe from 'stripe';
import { type InvoiceLine, invoiceLinesOf } from './invoice-lines';

const secondsOf = (time: string): number => Math.floor(Date.parse(time) / 1000);

/**
 * Stripe forgets an idempotency key after 24 hours, and a statement can come again days later. So
 * the item is looked for first, and the key only has to cover retries and deliveries that overlap.
 */
async function itemFor(stripe: Stripe, line: InvoiceLine): Promise<Stripe.InvoiceItem> {
  const { customer, reference } = line;
  const period = { start: secondsOf(line.from), end: secondsOf(line.to) };
  const since = { customer, created: { gte: period.start }, limit: 100 };
  for await (const item of stripe.invoiceItems.list(since)) {
    if (item.metadata?.reference === reference) return item;
  }
  const description = `${line.description}: ${line.quantity.toLocaleString('en-US')}`;
  return stripe.invoiceItems.create(
    { customer, description, period, amount: line.cents, currency: 'usd', metadata: { reference } },
    { idempotencyKey: reference },
  );
}

/** Overage gets an invoice of its own, as a customer who has left has no next one for it to join. */
export async function invoice(stripe: Stripe, statement: Statement): Promise<void> {
  const items = [];
  for (const line of invoiceLinesOf(statement)) items.push(await itemFor(stripe, line));
  if (items.every((item) => item.invoice)) return;
  await stripe.invoices.create(
    {
      customer: statement.externalId,
      pending_invoice_items_behavior: 'include',
      auto_advance: true,
    },
    { idempotencyKey: `${statement.tenantId}/${statement.from}/invoice` },
  );
}
