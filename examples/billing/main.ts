import { Weir } from '@weir/sdk';
import Stripe from 'stripe';
import { createBridge } from './bridge';
import { PLANS } from './plans';

function required(name: string): string {
  const value = process.env[name];
  if (value) return value;
  console.error(`Set ${name}, as examples/billing/README.md describes.`);
  process.exit(1);
}

const host = '127.0.0.1';
const { BRIDGE_PORT = 4100, STRIPE_MOCK_PORT } = process.env;
const secrets = {
  weir: required('WEIR_WEBHOOK_SECRET'),
  stripe: required('STRIPE_WEBHOOK_SECRET'),
};
const stripe = new Stripe(
  required('STRIPE_SECRET_KEY'),
  STRIPE_MOCK_PORT ? { protocol: 'http', host, port: STRIPE_MOCK_PORT } : {},
);

const weir = new Weir();
await weir.apply(PLANS);
const url = await createBridge(weir, stripe, secrets).listen({ host, port: Number(BRIDGE_PORT) });
console.log(`The bridge is listening on ${url}`);
