import type { PortalLink, Tenant } from '@weir/contracts';
import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { ResourceField } from '../filters/resource.picker';
import { splitScopes } from '../keys/scopes';
import {
  Button,
  Checkbox,
  CodeBlock,
  Dialog,
  DialogFooter,
  FieldRow,
  FormDialog,
  TextField,
  useDialogs,
  useFields,
} from '../ui';

function LinkDialog({ link: { url } }: { link: PortalLink }): ReactNode {
  const { close } = useDialogs();
  function visit(): void {
    window.open(url, '_blank', 'noopener');
    close();
  }
  return (
    <Dialog
      title="The portal's link"
      description="It works once, within 10 minutes. Open it yourself, or pass it on."
    >
      <CodeBlock code={url} />
      <DialogFooter>
        <Button onClick={close}>Done</Button>
        <Button variant="primary" icon={ExternalLink} onClick={visit}>
          Open the portal
        </Button>
      </DialogFooter>
    </Dialog>
  );
}

export function PortalDialog({ tenant: { id, name } }: { tenant: Tenant }): ReactNode {
  const [values, bind] = useFields(
    { makesKeys: false, planId: '', scopes: '' },
    { disposable: true },
  );
  const keys = values.makesKeys
    ? { planId: values.planId || null, scopes: splitScopes(values.scopes) }
    : null;
  return (
    <FormDialog
      title={`Portal of ${name}`}
      description="The customer's own page: what is left, usage, refusals, statements and keys. It needs no account."
      submitLabel="Make a link"
      run={() => call('createPortalLink', { id, body: { keys } })}
      next={(link) => <LinkDialog link={link} />}
    >
      <Checkbox
        label="Let it create and revoke keys"
        hint="It can create and rotate up to 10, and revoke any of the tenant's."
        {...bind('makesKeys')}
      />
      {keys && (
        <FieldRow>
          <ResourceField
            type="plan"
            label="Their plan"
            noneLabel="No plan"
            tenantId={id}
            {...bind('planId')}
          />
          <TextField label="Their scopes" hint="Separated by commas." {...bind('scopes')} />
        </FieldRow>
      )}
    </FormDialog>
  );
}
