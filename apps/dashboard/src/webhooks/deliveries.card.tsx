import type { Delivery, Webhook } from '@weir/contracts';
import { Inbox, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { useList, useRead } from '../api/api.hooks';
import { formatTime } from '../format/time.format';
import { useOperator } from '../session/operator.context';
import { actionsColumn } from '../shell/list.card';
import {
  Button,
  Card,
  CodeBlock,
  type Column,
  Dialog,
  Empty,
  FormDialog,
  Moment,
  PagedTable,
  Stacked,
  StatusBadge,
  useDialogs,
} from '../ui';

export function describeAnswer({ responseStatus, error }: Delivery): string {
  return error ?? (responseStatus ? `HTTP ${responseStatus}` : 'Not sent yet');
}

function EventButton({ delivery }: { delivery: Delivery }): ReactNode {
  const { open } = useDialogs();
  const dialog = (
    <Dialog
      wide
      transient
      title={delivery.event}
      description={`${delivery.id}, ${formatTime(delivery.createdAt, 'full')}`}
    >
      <CodeBlock code={JSON.stringify(delivery.payload, null, 2)} />
    </Dialog>
  );
  return (
    <button type="button" className="link text-left" onClick={() => open(dialog)}>
      {delivery.event}
    </button>
  );
}

const COLUMNS: Column<Delivery>[] = [
  {
    header: 'Event',
    cell: (delivery) => (
      <Stacked below={<Moment at={delivery.createdAt} />}>
        <EventButton delivery={delivery} />
      </Stacked>
    ),
  },
  { header: 'Status', cell: ({ status }) => <StatusBadge status={status} /> },
  {
    header: 'Answer',
    secondary: true,
    cell: (delivery) => (
      <Stacked
        below={
          delivery.nextAttemptAt && (
            <>
              Next attempt <Moment at={delivery.nextAttemptAt} />
            </>
          )
        }
      >
        <span className="font-normal">{describeAnswer(delivery)}</span>
      </Stacked>
    ),
  },
  { header: 'Attempts', kind: 'number', secondary: true, cell: ({ attempts }) => attempts },
];

/** Without a `deliveryId`, it is for all that failed. */
function ResendButton({ id, deliveryId }: { id: string; deliveryId?: string }): ReactNode {
  const { open } = useDialogs();
  const dialog = (
    <FormDialog
      title={deliveryId ? 'Send this event again?' : 'Send every failed event again?'}
      description="An event keeps its id and its content, and is retried as a new one would be."
      submitLabel="Send again"
      done="Queued to be sent again"
      run={() => call('resendDeliveries', { id, body: { deliveryId } })}
    />
  );
  return (
    <Button icon={RotateCw} onClick={() => open(dialog)}>
      {deliveryId ? 'Resend' : 'Resend all failed'}
    </Button>
  );
}

export function DeliveriesCard({ webhook: { id, status } }: { webhook: Webhook }): ReactNode {
  const list = useList('listDeliveries', { id });
  const mayResend = useOperator().isAdmin && status === 'active';
  const failed = useRead('listDeliveries', mayResend ? { id, query: { status: 'failed' } } : null);
  const hasFailed = failed.data?.items.some(({ event }) => event !== 'webhook.test');
  const resend = actionsColumn<Delivery>(
    (delivery) => delivery.status === 'failed' && <ResendButton id={id} deliveryId={delivery.id} />,
  );
  return (
    <Card title="Deliveries" actions={hasFailed && <ResendButton id={id} />}>
      <PagedTable
        label="Deliveries"
        list={list}
        columns={mayResend ? [...COLUMNS, resend] : COLUMNS}
        empty={
          <Empty icon={Inbox} title="Nothing sent yet">
            Send a test event to check the endpoint.
          </Empty>
        }
      />
    </Card>
  );
}
