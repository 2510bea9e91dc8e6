import type { Plan, Tenant } from '@weir/contracts';
import type { ReactNode } from 'react';
import { Checkbox, FormDialog, TextField, useFields } from '../ui';
import { ClashChoices } from './clash.choices';
import { useEdit } from './edit.hook';

const HINTS = {
  tenant: "Otherwise its plan's setting applies, if that has one.",
  plan: "For the tenants on this plan. A tenant's own setting replaces this one.",
};

export function CallLogDialog({
  kind,
  of,
}: {
  kind: 'tenant' | 'plan';
  of: Plan | Tenant;
}): ReactNode {
  const [values, bind] = useFields({
    isKept: of.callLogDays !== undefined,
    callLogDays: String(of.callLogDays ?? 90),
  });
  const edit = useEdit(kind, of, () => ({
    callLogDays: values.isKept ? Number(values.callLogDays) : undefined,
  }));
  return (
    <FormDialog
      title={`Call log of ${of.name}`}
      description="It applies from the next call. Calls already logged keep the time that they were given."
      submitLabel="Save"
      done="Call log saved"
      run={() => edit.save(({ callLogDays = null }) => ({ callLogDays }))}
    >
      <Checkbox label="Log every allowed call" hint={HINTS[kind]} {...bind('isKept')} />
      {values.isKept && (
        <TextField
          label="Days to keep"
          type="number"
          min={1}
          max={400}
          required
          {...bind('callLogDays')}
        />
      )}
      <ClashChoices edit={edit} />
    </FormDialog>
  );
}
