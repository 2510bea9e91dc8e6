import type { Operator } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call, type Output } from '../api/api.client';
import { ClashChoices } from '../edits/clash.choices';
import { useEdit } from '../edits/edit.hook';
import { formatTime } from '../format/time.format';
import { TenantField, useInitialTenantId } from '../tenants/tenant.field';
import { type Binding, FormDialog, SelectField, TextField, useFields } from '../ui';
import { SecretDialog } from '../ui/secret.dialog';
import { useWithdrawal } from './withdrawal.hook';

function RoleField(binding: Binding<Operator['role']>): ReactNode {
  const hint =
    binding.value === 'admin'
      ? "Changes things. A tenant's admin cannot change the tenant's own limits."
      : 'Reads everything, and changes nothing.';
  return (
    <SelectField
      label="Role"
      hint={hint}
      options={[
        ['viewer', 'Viewer'],
        ['admin', 'Admin'],
      ]}
      {...binding}
    />
  );
}

function LinkDialog({
  invitation: { email, link, linkExpiresAt },
}: {
  invitation: Output<'inviteOperator'>;
}): ReactNode {
  return (
    <SecretDialog
      title={`Send this link to ${email}`}
      description={`Weir sends no email. The link works once, until ${formatTime(linkExpiresAt, 'full')}.`}
      noun="link"
      secret={new URL(link, location.origin).href}
    />
  );
}

export function InviteDialog({ tenantId }: { tenantId?: string }): ReactNode {
  const [values, bind] = useFields({
    name: '',
    email: '',
    role: 'viewer' as Operator['role'],
    tenantId: useInitialTenantId(tenantId),
  });
  return (
    <FormDialog
      title="Invite an operator"
      description="You get a link to pass on, with which they choose a password."
      submitLabel="Create invitation"
      run={() => call('inviteOperator', { body: { ...values, tenantId: values.tenantId || null } })}
      next={(invitation) => <LinkDialog invitation={invitation} />}
    >
      <TextField label="Name" required {...bind('name')} />
      <TextField label="Email" type="email" required {...bind('email')} />
      <RoleField {...bind('role')} />
      <TenantField noneLabel="All tenants" {...bind('tenantId')} />
    </FormDialog>
  );
}

export function EditOperatorDialog({ operator }: { operator: Operator }): ReactNode {
  const { name, email, role } = operator;
  const [values, bind] = useFields({ name, role });
  const withdrawal = useWithdrawal(operator, role === 'admin' && values.role !== 'admin');
  const edit = useEdit('operator', operator, () => values);
  const { withdraw } = withdrawal;
  const save = (): Promise<Operator> =>
    edit.save(({ name, role }) => ({ name, role, ...(withdraw.length > 0 && { withdraw }) }));

  return (
    <FormDialog
      title={`Edit ${name}`}
      description={email}
      submitLabel="Save"
      done="Operator saved"
      waiting={withdrawal.waiting}
      run={save}
    >
      <TextField label="Name" required {...bind('name')} />
      <RoleField {...bind('role')} />
      <ClashChoices edit={edit} />
      {withdrawal.fields}
    </FormDialog>
  );
}

export function RenewLinkDialog({
  operator: { id, name, status },
}: {
  operator: Operator;
}): ReactNode {
  return (
    <FormDialog
      title={status === 'invited' ? `Invite ${name} again?` : `Reset the password of ${name}?`}
      description="Whoever opens the new link chooses this operator's password."
      submitLabel="Create link"
      run={() => call('renewOperatorLink', { id })}
      next={(invitation) => <LinkDialog invitation={invitation} />}
    />
  );
}

export function RemoveOperatorDialog({ operator }: { operator: Operator }): ReactNode {
  const { id, name, email } = operator;
  const withdrawal = useWithdrawal(operator, true);
  return (
    <FormDialog
      title={`Remove ${name}?`}
      description={`${email} is signed out at once, and cannot sign in again. Their changes stay in the audit log.`}
      submitLabel="Remove operator"
      destructive
      done="Operator removed"
      waiting={withdrawal.waiting}
      run={() => call('removeOperator', { id, body: { withdraw: withdrawal.withdraw } })}
    >
      {withdrawal.fields}
    </FormDialog>
  );
}
