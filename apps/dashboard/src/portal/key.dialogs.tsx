import type { IssuedPortalKey, PortalKey } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { RotationFields, useGrace } from '../keys/rotation.fields';
import { FormDialog, TextField, useFields } from '../ui';
import { SecretDialog } from '../ui/secret.dialog';

function showSecret({ name, secret }: IssuedPortalKey): ReactNode {
  return (
    <SecretDialog
      title={`The secret of ${name}`}
      description="Copy it now and keep it safe. It cannot be shown again."
      secret={secret}
    />
  );
}

export function NewKeyDialog({ tenantId }: { tenantId: string }): ReactNode {
  const [body, bind] = useFields({ name: '' }, { disposable: true });
  return (
    <FormDialog
      title="New key"
      description="Its secret is shown once, on the next step."
      submitLabel="Create key"
      run={() => call('createPortalKey', { query: { tenantId }, body })}
      next={showSecret}
    >
      <TextField
        label="Name"
        hint="Where you will use it, such as Production."
        required
        maxLength={200}
        {...bind('name')}
      />
    </FormDialog>
  );
}

interface KeyDialogProps {
  tenantId: string;
  apiKey: PortalKey;
}

export function RotateDialog({ tenantId, apiKey }: KeyDialogProps): ReactNode {
  const grace = useGrace();
  return (
    <FormDialog
      title={`Replace the secret of ${apiKey.name}`}
      description="The key keeps its name, its limits and its usage."
      submitLabel="Replace secret"
      run={() =>
        call('rotatePortalKey', {
          id: apiKey.id,
          query: { tenantId },
          body: { graceMs: Number(grace.value) },
        })
      }
      next={showSecret}
    >
      <RotationFields grace={grace} earlierEnds={apiKey.earlierSecretsExpireAt} />
    </FormDialog>
  );
}

export function RevokeDialog({
  tenantId,
  apiKey: { id, name },
  mayRotate,
}: KeyDialogProps & { mayRotate: boolean }): ReactNode {
  const advice = mayRotate ? ' To keep the key, replace its secret instead.' : '';
  return (
    <FormDialog
      title={`Revoke ${name}?`}
      description={`Calls with this key are refused from now on. This cannot be undone.${advice}`}
      submitLabel="Revoke key"
      destructive
      done="Key revoked"
      run={() => call('revokePortalKey', { id, query: { tenantId } })}
    />
  );
}
