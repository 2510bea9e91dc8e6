export { WebhookPage as default } from '../../../../webhooks/webhook.page';

export const metadata = { title: 'Webhook' };
