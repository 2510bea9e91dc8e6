'use client';

import type { Webhook } from '@weir/contracts';
import { Pause, Pencil, Play, RotateCw, Send, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { useAction } from '../api/action.hooks';
import { describeCondition } from '../format/label.format';
import { formatTime } from '../format/time.format';
import { TenantLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { DetailFrame } from '../shell/detail.frame';
import { ManagedNotice } from '../shell/managed.notice';
import {
  Button,
  Card,
  Columns,
  CopyableId,
  ErrorNotice,
  Facts,
  FormDialog,
  Menu,
  Notice,
  PageHeader,
  useDialogs,
  useNow,
} from '../ui';
import { DeliveriesCard, describeAnswer } from './deliveries.card';
import { EditWebhookDialog, EVENT_LABELS, RotateWebhookDialog } from './webhook.dialog';
import { WebhookStatus, WHILE_DISABLED } from './webhook.status';

function DeleteDialog({ webhook: { id, url } }: { webhook: Webhook }): ReactNode {
  return (
    <FormDialog
      title="Delete this webhook?"
      description={`${url} gets no more events, and its delivery log is deleted.`}
      submitLabel="Delete webhook"
      destructive
      done="Webhook deleted"
      run={() => call('deleteWebhook', { id })}
      goTo={() => '/webhooks/'}
    />
  );
}

function DisableDialog({ webhook: { id, events } }: { webhook: Webhook }): ReactNode {
  return (
    <FormDialog
      title="Disable this webhook?"
      description={WHILE_DISABLED}
      submitLabel="Disable webhook"
      destructive
      done="Webhook disabled"
      run={() => call('updateWebhook', { id, body: { status: 'disabled' } })}
    >
      <p className="text-[13px]">
        It will miss: {events.map((event) => EVENT_LABELS[event] ?? event).join(', ')}.
      </p>
    </FormDialog>
  );
}

function DetailsCard({ webhook }: { webhook: Webhook }): ReactNode {
  const { previousSecretExpiresAt: graceEnd } = webhook;
  const nowMs = useNow();
  return (
    <Card title="Details">
      <Facts
        facts={{
          Id: <CopyableId id={webhook.id} />,
          'External id': webhook.externalId,
          URL: webhook.url,
          Format: webhook.format && 'Slack messages',
          'Only when': webhook.when && describeCondition(webhook.when, true),
          'Last error': webhook.lastError,
          'Old secret signs until':
            graceEnd && Date.parse(graceEnd) > nowMs ? formatTime(graceEnd, 'dayTime') : undefined,
          Tenant: <TenantLink of={webhook} />,
          Events: webhook.events.map((event) => <p key={event}>{EVENT_LABELS[event] ?? event}</p>),
        }}
      />
    </Card>
  );
}

function WebhookDetail({ webhook }: { webhook: Webhook }): ReactNode {
  const { id, url, description, status } = webhook;
  const { open } = useDialogs();
  const active = status === 'active';
  const test = useAction(() => call('testWebhook', { id }));
  const enable = useAction(() => call('updateWebhook', { id, body: { status: 'active' } }));
  const arrived = test.data?.status === 'delivered';
  return (
    <>
      <PageHeader
        title={description || new URL(url).host}
        parent={{ label: 'Webhooks', href: '/webhooks/' }}
        badge={<WebhookStatus webhook={webhook} />}
      >
        {useOperator().isAdmin && (
          <>
            <Button
              variant="primary"
              icon={Send}
              disabled={test.isPending}
              onClick={() => test.mutate()}
            >
              Send a test event
            </Button>
            <Button icon={Pencil} onClick={() => open(<EditWebhookDialog webhook={webhook} />)}>
              Edit
            </Button>
            <Menu
              label="More actions"
              variant="plain"
              items={[
                {
                  label: 'Rotate secret',
                  icon: RotateCw,
                  onSelect: () => open(<RotateWebhookDialog webhook={webhook} />),
                },
                {
                  label: active ? 'Disable' : 'Enable',
                  icon: active ? Pause : Play,
                  onSelect: () =>
                    active ? open(<DisableDialog webhook={webhook} />) : enable.mutate(),
                },
                {
                  label: 'Delete',
                  icon: Trash2,
                  destructive: true,
                  onSelect: () => open(<DeleteDialog webhook={webhook} />),
                },
              ]}
            />
          </>
        )}
      </PageHeader>
      <ManagedNotice by={webhook.managedBy} />
      <ErrorNotice error={test.error ?? enable.error} />
      {test.data && (
        <Notice tone={arrived ? 'good' : 'danger'}>
          The test event {arrived ? 'arrived' : 'did not arrive'}: {describeAnswer(test.data)}
        </Notice>
      )}
      <Columns aside={<DetailsCard webhook={webhook} />}>
        <DeliveriesCard webhook={webhook} />
      </Columns>
    </>
  );
}

export function WebhookPage(): ReactNode {
  return (
    <DetailFrame type="webhook">{(webhook) => <WebhookDetail webhook={webhook} />}</DetailFrame>
  );
}
