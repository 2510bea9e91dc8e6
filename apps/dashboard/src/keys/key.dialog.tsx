import type { IssuedKey, Key } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call, type Input } from '../api/api.client';
import { invalidInput } from '../api/api.error';
import { isSame } from '../edits/merge';
import { OwnerEditDialog } from '../edits/owner-edit.dialog';
import { ResourceField } from '../filters/resource.picker';
import { type LabelRow, readLabels, rowsOfLabels } from '../format/label.rows';
import { LabelRowsField } from '../format/label.rows.field';
import { browserTimeZone } from '../format/time.format';
import { fromTimeInput, toTimeInput } from '../format/time.input';
import { readDrafts } from '../limits/draft.parser';
import { type LimitDraft, toDraft } from '../limits/limit.draft';
import { LimitsEditor } from '../limits/limits.editor';
import { detailHref } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { requireTenant, TenantField, useInitialTenantId } from '../tenants/tenant.field';
import { type Bind, FieldRow, FormDialog, MoreFields, TextField, useFields } from '../ui';
import { JsonField, readJsonObject, toJsonText } from '../ui/json.field';
import { KeySecretDialog } from './key-secret.dialog';
import { splitScopes } from './scopes';

interface KeyValues {
  tenantId: string;
  name: string;
  planId: string;
  limits: LimitDraft[];
  labels: LabelRow[];
  scopes: string;
  expiresAt: string;
  metadata: string;
}

function valuesOf(tenantId: string, key?: Key): KeyValues {
  return {
    tenantId,
    name: key?.name ?? '',
    planId: key?.planId ?? '',
    limits: key?.limits.map(toDraft) ?? [],
    labels: rowsOfLabels(key?.labels),
    scopes: key?.scopes.join(', ') ?? '',
    expiresAt: key?.expiresAt ? toTimeInput(key.expiresAt) : '',
    metadata: toJsonText(key?.metadata),
  };
}

function bodyOf(values: KeyValues): Input<'createKey'>['body'] {
  return {
    name: values.name,
    planId: values.planId || null,
    limits: readDrafts(values.limits),
    labels:
      readLabels(values.labels, (message) => {
        throw invalidInput([{ path: 'labels', message }]);
      }) ?? null,
    scopes: splitScopes(values.scopes),
    expiresAt: values.expiresAt ? new Date(fromTimeInput(values.expiresAt)).toISOString() : null,
    metadata: readJsonObject(values.metadata, 'metadata'),
  };
}

function KeyFields({ bind }: { bind: Bind<KeyValues> }): ReactNode {
  const { isPlatformAdmin } = useOperator();
  return (
    <>
      <FieldRow>
        <TextField label="Name" required {...bind('name')} />
        <ResourceField
          type="plan"
          label="Plan"
          noneLabel="No plan"
          tenantId={bind('tenantId').value || null}
          {...bind('planId')}
        />
      </FieldRow>
      <LimitsEditor
        hint="The key's own, on top of its plan's. One named like a limit of the plan replaces it."
        {...bind('limits')}
      />
      <MoreFields label={`Scopes, expiry${isPlatformAdmin ? ', labels' : ''} and metadata`}>
        <FieldRow>
          <TextField
            label="Scopes"
            hint="Separated by commas. A last * takes any ending."
            placeholder="search, export"
            {...bind('scopes')}
          />
          <TextField
            label="Expires"
            hint={`In ${browserTimeZone()}. Empty for never.`}
            type="datetime-local"
            {...bind('expiresAt')}
          />
        </FieldRow>
        {isPlatformAdmin && (
          <LabelRowsField
            label="Labels"
            hint="Every call with this key has these, whatever labels it sends."
            example={{ name: 'team', value: 'search' }}
            {...bind('labels')}
          />
        )}
        <JsonField
          label="Metadata"
          hint="Returned with every allowed decision."
          {...bind('metadata')}
        />
      </MoreFields>
    </>
  );
}

export function KeyDialog({ tenantId }: { tenantId?: string }): ReactNode {
  const [values, bind] = useFields(valuesOf(useInitialTenantId(tenantId)));
  const create = (): Promise<IssuedKey> =>
    call('createKey', { body: { tenantId: requireTenant(values.tenantId), ...bodyOf(values) } });
  return (
    <FormDialog
      wide
      title="New key"
      description="Its secret is shown once, on the next screen."
      submitLabel="Create key"
      run={create}
      goTo={({ id }) => detailHref('key', id)}
      next={(key) => <KeySecretDialog apiKey={key} />}
    >
      <TenantField {...bind('tenantId')} />
      <KeyFields bind={bind} />
    </FormDialog>
  );
}

export function EditKeyDialog({ apiKey: key }: { apiKey: Key }): ReactNode {
  const initial = valuesOf(key.tenantId, key);
  const [values, bind] = useFields(initial);

  // The form drops an expiry's seconds and splits scopes at commas, so these go only if edited.
  function readFields(): object {
    const body = bodyOf(values);
    if (values.scopes === initial.scopes) delete body.scopes;
    if (isSame(values.labels, initial.labels)) delete body.labels;
    if (values.expiresAt === initial.expiresAt) delete body.expiresAt;
    return body;
  }

  return (
    <OwnerEditDialog
      kind="key"
      owner={key}
      description="Changes apply to the very next call."
      done="Key saved"
      readFields={readFields}
    >
      <KeyFields bind={bind} />
    </OwnerEditDialog>
  );
}
