import { type ImportResult, MAX_IMPORT_BYTES, MAX_IMPORT_ROWS } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { invalidInput } from '../api/api.error';
import { useAction } from '../api/action.hooks';
import { ResourceField } from '../filters/resource.picker';
import { countOf, formatNumber } from '../format/number.format';
import { requireTenant, TenantField, useInitialTenantId } from '../tenants/tenant.field';
import {
  Button,
  CancelButton,
  Dialog,
  DialogFooter,
  ErrorNotice,
  Form,
  Notice,
  useDialogs,
  useFields,
} from '../ui';
import { FileField } from '../ui/file.field';
import { showToast } from '../ui/toast';

interface ImportValues {
  tenantId: string;
  planId: string;
  file: File | undefined;
}

const MAX_MEBIBYTES = MAX_IMPORT_BYTES / 2 ** 20;

async function send(
  { tenantId, planId, file }: ImportValues,
  dryRun: boolean,
): Promise<ImportResult> {
  const query = { tenantId: requireTenant(tenantId), planId, dryRun };
  if (!file || file.size > MAX_IMPORT_BYTES) {
    throw invalidInput([
      { path: 'file', message: `Choose a file of at most ${MAX_MEBIBYTES} MiB` },
    ]);
  }
  // A browser refuses to read a file that has changed since it was chosen.
  const bytes = await file.arrayBuffer().catch(() => {
    throw invalidInput([
      { path: 'file', message: 'The file has changed or moved. Choose it again' },
    ]);
  });
  // Browsers give a CSV file all sorts of types, such as Excel's.
  const type = /\.json$/i.test(file.name) ? 'application/json' : 'text/csv';
  return call('importKeys', { query, file: new Blob([bytes], { type }) });
}

/** Makes a dry run first, and imports only the very choices that it checked. */
export function ImportDialog({ tenantId }: { tenantId?: string }): ReactNode {
  const { close } = useDialogs();
  const [values, bind] = useFields<ImportValues>({
    tenantId: useInitialTenantId(tenantId),
    planId: '',
    file: undefined,
  });
  const check = useAction((checked: ImportValues) => send(checked, true));
  const commit = useAction((checked: ImportValues) => send(checked, false), {
    onSuccess({ imported }) {
      showToast(`${countOf(imported, 'key')} imported`);
      close();
    },
  });
  const current = check.variables === values ? check : undefined;
  const checked = current?.data;
  const error = checked && commit.variables === values ? commit.error : (current?.error ?? null);

  return (
    <Dialog
      title="Import keys"
      description="Callers keep the secrets they have. One bad row imports nothing, and keys that Weir already knows are skipped."
    >
      <Form error={error} onSubmit={() => (checked ? commit.mutate(values) : check.mutate(values))}>
        <TenantField {...bind('tenantId')} />
        <ResourceField
          type="plan"
          label="Plan"
          noneLabel="No plan"
          tenantId={values.tenantId || null}
          {...bind('planId')}
        />
        <FileField
          label="File"
          hint={`CSV or JSON with name, and key or sha256. Up to ${formatNumber(MAX_IMPORT_ROWS)} rows.`}
          accept=".csv,.json,.txt,.tsv"
          {...bind('file')}
        />
        {checked && (
          <Notice tone="good">
            The file is sound: {countOf(checked.imported, 'new key')},{' '}
            {formatNumber(checked.skipped)} already known.
          </Notice>
        )}
        {checked?.ignoredColumns && (
          <Notice tone="warn">Columns not read: {checked.ignoredColumns.join(', ')}</Notice>
        )}
        {checked?.warnings?.map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        <ErrorNotice error={error} />
        <DialogFooter>
          <CancelButton />
          <Button
            type="submit"
            variant="primary"
            disabled={check.isPending || commit.isPending || checked?.imported === 0}
          >
            {checked ? `Import ${countOf(checked.imported, 'key')}` : 'Check the file'}
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}
