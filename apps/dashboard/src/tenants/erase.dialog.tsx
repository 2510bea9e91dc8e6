import type { Tenant } from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { call } from '../api/api.client';
import { invalidInput } from '../api/api.error';
import { type LabelRow, readLabels } from '../format/label.rows';
import { LabelRowsField } from '../format/label.rows.field';
import { FormDialog } from '../ui';

function fail(message: string): never {
  throw invalidInput([{ path: 'labels', message }]);
}

export function EraseDialog({ tenant: { id, name } }: { tenant: Tenant }): ReactNode {
  const [rows, setRows] = useState<LabelRow[]>([{ name: 'user', value: '' }]);
  return (
    <FormDialog
      title={`Erase an end user of ${name}?`}
      description="Each value is replaced by a token in reports and logs, for good. Totals, statements and what the user has spent stay."
      submitLabel="Erase"
      destructive
      done="End user erased"
      run={async () => call('eraseEndUser', { id, body: { labels: readLabels(rows, fail) ?? {} } })}
    >
      <LabelRowsField
        label="Labels"
        name="labels"
        example={{ name: 'user', value: 'u_81' }}
        value={rows}
        onChange={setRows}
      />
    </FormDialog>
  );
}
