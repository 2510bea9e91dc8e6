import type { Webhook, WebhookEvent } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call, type Input } from '../api/api.client';
import { invalidInput } from '../api/api.error';
import { changedFields } from '../edits/merge';
import { detailHref } from '../search/resource.link';
import { TenantField, useInitialTenantId } from '../tenants/tenant.field';
import { type Bind, Checkbox, FormDialog, TextField, useFields } from '../ui';
import { SecretDialog } from '../ui/secret.dialog';

export const EVENT_LABELS: Record<WebhookEvent, string> = {
  'budget.warning': 'Budget nearly spent',
  'budget.exhausted': 'Budget spent',
  'budget.refused': 'Budget refused a call',
  'price.missing': 'A cost had no price',
  'grant.expired': 'A grant of credit has expired',
  'period.closed': 'Month closed',
  'key.expiring': 'Key about to expire',
  'key.created': 'Key created',
  'key.updated': 'Key changed',
  'key.rotated': 'Key rotated',
  'key.revoked': 'Key revoked',
  'key.deleted': 'Key deleted',
  'keys.imported': 'Keys imported',
};

type WebhookValues = Pick<Webhook, 'url' | 'description' | 'events'>;

function bodyOf(values: WebhookValues): Input<'createWebhook'>['body'] {
  if (values.events.length === 0) {
    throw invalidInput([{ path: 'events', message: 'Choose at least one' }]);
  }
  return { ...values, url: values.url.trim() };
}

function WebhookFields({ bind }: { bind: Bind<WebhookValues> }): ReactNode {
  const { value: events, onChange } = bind('events');
  return (
    <>
      <TextField
        label="URL"
        type="url"
        required
        placeholder="https://example.com/hooks/weir"
        {...bind('url')}
      />
      <TextField label="Description" {...bind('description')} />
      <fieldset className="grid gap-2 sm:grid-cols-2">
        <legend className="mb-2 text-[13px] font-medium">Events</legend>
        {(Object.keys(EVENT_LABELS) as WebhookEvent[]).map((event) => (
          <Checkbox
            key={event}
            label={EVENT_LABELS[event]}
            value={events.includes(event)}
            onChange={(wanted) =>
              onChange(wanted ? [...events, event] : events.filter((other) => other !== event))
            }
          />
        ))}
      </fieldset>
    </>
  );
}

function verifySnippet(secret: string): string {
  return `import { Webhook } from 'standardwebhooks';

const webhook = new Webhook('${secret}');
const event = webhook.verify(rawBody, request.headers);`;
}

export function NewWebhookDialog({ tenantId: suggested }: { tenantId?: string }): ReactNode {
  const [values, bind] = useFields<WebhookValues>({
    url: '',
    description: '',
    events: ['budget.warning', 'budget.exhausted', 'key.expiring'],
  });
  const [{ tenantId }, bindOwner] = useFields({ tenantId: useInitialTenantId(suggested) });
  return (
    <FormDialog
      title="New webhook"
      description="Weir posts signed events to this address, and retries until they arrive."
      submitLabel="Create webhook"
      run={() => call('createWebhook', { body: { ...bodyOf(values), tenantId: tenantId || null } })}
      goTo={({ id }) => detailHref('webhook', id)}
      next={({ secret }) => (
        <SecretDialog
          title="The signing secret"
          description="Copy it now: it is not shown again. Your endpoint verifies each event with it."
          secret={secret}
        >
          {(snippet) => snippet(verifySnippet(secret))}
        </SecretDialog>
      )}
    >
      <WebhookFields bind={bind} />
      <TenantField noneLabel="All tenants" {...bindOwner('tenantId')} />
    </FormDialog>
  );
}

export function EditWebhookDialog({
  webhook: { id, url, description, events },
}: {
  webhook: Webhook;
}): ReactNode {
  const [values, bind] = useFields({ url, description, events });
  return (
    <FormDialog
      title="Edit webhook"
      description="Its signing secret stays the same."
      submitLabel="Save"
      done="Webhook saved"
      run={() =>
        call('updateWebhook', {
          id,
          body: changedFields({ url, description, events }, bodyOf(values)),
        })
      }
    >
      <WebhookFields bind={bind} />
    </FormDialog>
  );
}
