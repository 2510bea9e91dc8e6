export { WebhooksPage as default } from '../../../webhooks/webhooks.page';

export const metadata = { title: 'Webhooks' };
