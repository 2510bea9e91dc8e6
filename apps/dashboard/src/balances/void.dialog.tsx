import type { Grant, OwnerKind } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { describeAmount } from '../format/amount.format';
import { FormDialog } from '../ui';
import { showToast } from '../ui/toast';
import { OWNER_ROUTES } from './owner';

interface VoidDialogProps {
  kind: OwnerKind;
  id: string;
  grant: Grant;
  meter: string;
}

export function VoidDialog({ kind, id, grant, meter }: VoidDialogProps): ReactNode {
  const most = describeAmount(grant.remaining ?? grant.amount, meter);
  async function run(): Promise<void> {
    const { voided } = await call(OWNER_ROUTES[kind].voidGrant, { id, grantId: grant.id });
    showToast(`Took back ${describeAmount(voided, meter)}`);
  }
  return (
    <FormDialog
      title={`Void the grant of ${describeAmount(grant.amount, meter)} to ${grant.limitName}?`}
      description={`This takes back up to ${most}: what is neither spent nor held. It makes no debt, and cannot be undone.`}
      submitLabel="Void"
      destructive
      run={run}
    />
  );
}
