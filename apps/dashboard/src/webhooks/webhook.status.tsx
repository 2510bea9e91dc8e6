import type { Webhook } from '@weir/contracts';
import type { ReactNode } from 'react';
import { StatusBadge } from '../ui';

export function WebhookStatus({ webhook: { status, lastError } }: { webhook: Webhook }): ReactNode {
  return <StatusBadge status={status === 'active' && lastError ? 'failing' : status} />;
}

export const WHILE_DISABLED =
  'Events that happen while a webhook is disabled are never sent, even once it is enabled again. Those already waiting are kept.';
