import type { Webhook, WebhookEvent } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call, type Input } from '../api/api.client';
import { invalidInput } from '../api/api.error';
import { ClashChoices } from '../edits/clash.choices';
import { useEdit } from '../edits/edit.hook';
import { type LabelRow, readCondition, rowsOfCondition } from '../format/label.rows';
import { LabelRowsField } from '../format/label.rows.field';
import { RotationFields, useGrace } from '../keys/rotation.fields';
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
  'tenant.plan_changed': 'Plan changed',
  'key.expiring': 'Key about to expire',
  'key.created': 'Key created',
  'key.updated': 'Key changed',
  'key.rotated': 'Key rotated',
  'key.revoked': 'Key revoked',
  'key.deleted': 'Key deleted',
  'keys.imported': 'Keys imported',
};

interface WebhookValues extends Pick<Webhook, 'url' | 'description' | 'events'> {
  isSlack: boolean;
  when: LabelRow[];
}

function bodyOf({ isSlack, ...values }: WebhookValues): Input<'createWebhook'>['body'] {
  if (values.events.length === 0) {
    throw invalidInput([{ path: 'events', message: 'Choose at least one' }]);
  }
  const when = readCondition(values.when, (message) => {
    throw invalidInput([{ path: 'when', message }]);
  });
  return {
    ...values,
    url: values.url.trim(),
    format: isSlack ? 'slack' : null,
    when: when ?? null,
  };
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
      <Checkbox
        label="Send as Slack messages"
        hint="For a channel's incoming webhook."
        {...bind('isSlack')}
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
      <LabelRowsField
        label="Only when"
        hint="The labels of the budget's balance, or of the key. Values have commas between, and * stands for any text."
        example={{ name: 'team', value: 'search' }}
        {...bind('when')}
      />
    </>
  );
}

function verifySnippet(secret: string): string {
  return `import { Webhook } from 'standardwebhooks';

const webhook = new Webhook('${secret}');
const event = webhook.verify(rawBody, request.headers);`;
}

function SigningSecretDialog({
  webhook: { secret, format },
}: {
  webhook: Webhook & { secret: string };
}): ReactNode {
  return (
    <SecretDialog
      title="The signing secret"
      description={
        format === 'slack'
          ? 'Slack does not need it. It is not shown again.'
          : 'Copy it now: it is not shown again. Your endpoint verifies each event with it.'
      }
      secret={secret}
    >
      {(snippet) => snippet(verifySnippet(secret))}
    </SecretDialog>
  );
}

export function RotateWebhookDialog({ webhook: { id } }: { webhook: Webhook }): ReactNode {
  const grace = useGrace();
  return (
    <FormDialog
      title="Rotate the signing secret"
      description="Messages are signed with both secrets until the old one stops. Give your endpoint the new one before then."
      submitLabel="Rotate"
      run={() => call('rotateWebhook', { id, body: { graceMs: Number(grace.value) } })}
      next={(webhook) => <SigningSecretDialog webhook={webhook} />}
    >
      <RotationFields grace={grace} earlierEnds={undefined} />
    </FormDialog>
  );
}

export function NewWebhookDialog({ tenantId: suggested }: { tenantId?: string }): ReactNode {
  const [values, bind] = useFields<WebhookValues>({
    url: '',
    description: '',
    events: ['budget.warning', 'budget.exhausted', 'key.expiring'],
    isSlack: false,
    when: [],
  });
  const [{ tenantId }, bindOwner] = useFields({ tenantId: useInitialTenantId(suggested) });
  return (
    <FormDialog
      title="New webhook"
      description="Weir posts signed events to this address, and retries until they arrive."
      submitLabel="Create webhook"
      run={() => call('createWebhook', { body: { ...bodyOf(values), tenantId: tenantId || null } })}
      goTo={({ id }) => detailHref('webhook', id)}
      next={(webhook) => <SigningSecretDialog webhook={webhook} />}
    >
      <WebhookFields bind={bind} />
      <TenantField noneLabel="All tenants" {...bindOwner('tenantId')} />
    </FormDialog>
  );
}

export function EditWebhookDialog({ webhook }: { webhook: Webhook }): ReactNode {
  const [values, bind] = useFields({
    url: webhook.url,
    description: webhook.description,
    events: webhook.events,
    isSlack: webhook.format === 'slack',
    when: rowsOfCondition(webhook.when),
  });
  const edit = useEdit('webhook', webhook, () => {
    const { format, when, ...fields } = bodyOf(values);
    return { ...fields, format: format ?? undefined, when: when ?? undefined };
  });
  const save = (): Promise<Webhook> =>
    edit.save(({ url, description, events, format = null, when = null }) => ({
      url,
      description,
      events,
      format,
      when,
    }));
  return (
    <FormDialog
      title="Edit webhook"
      description="Its signing secret stays the same."
      submitLabel="Save"
      done="Webhook saved"
      run={save}
    >
      <WebhookFields bind={bind} />
      <ClashChoices edit={edit} />
    </FormDialog>
  );
}
