import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId } from 'react';
import { countOf, formatNumber } from '../format/number.format';
import { useBatch } from './batch.hook';
import { FormDialog } from './form.dialog';
import { Loaded } from './load-states';

export interface BulkAction<Row> {
  /** Regular, and ending in a silent "e" or a consonant: "Revoke", "Suspend". */
  verb: string;
  consequence: string;
  destructive?: boolean;
  /** Rows for which this is false are left alone. */
  applies?: (row: Row) => boolean;
  run: (row: Row) => Promise<unknown>;
}

export interface Bulk<Row> {
  noun: string;
  nameOf: (row: Row) => string;
  actions: BulkAction<Row>[];
}

interface BulkDialogProps<Row> {
  bulk: Bulk<Row>;
  action: BulkAction<Row>;
  read: () => Promise<Row[]>;
  onDone: () => void;
}

const NAMES_SHOWN = 8;

/** Names the rows that an action will change, then changes them. */
export function BulkDialog<Row extends { id: string }>({
  bulk: { noun, nameOf },
  action: { verb, consequence, destructive, applies = () => true, run },
  read,
  onDone,
}: BulkDialogProps<Row>): ReactNode {
  // Read once: what is changed is what was counted and named.
  const selected = useQuery({ queryKey: [useId()], queryFn: read, staleTime: 'static', gcTime: 0 });
  const batch = useBatch();
  const rows = selected.data?.filter(applies) ?? [];
  const subject = selected.data ? countOf(rows.length, noun) : `${noun}s`;
  return (
    <FormDialog
      title={`${verb} ${subject}?`}
      description={consequence}
      submitLabel={`${verb} ${subject}`}
      destructive={destructive}
      waiting={rows.length === 0}
      done={`${subject} ${verb.toLowerCase().replace(/e?$/, 'ed')}`}
      run={() => batch.run(rows, nameOf, run).then(onDone)}
      onStop={batch.stop}
    >
      <Loaded query={selected}>
        {({ length }) => (
          <ul className="space-y-0.5 text-[13px] wrap-anywhere">
            {rows.slice(0, NAMES_SHOWN).map((row) => (
              <li key={row.id}>{nameOf(row)}</li>
            ))}
            {rows.length > NAMES_SHOWN && (
              <li>and {formatNumber(rows.length - NAMES_SHOWN)} more</li>
            )}
            {length > rows.length && (
              <li className="text-muted">
                This does not apply to {formatNumber(length - rows.length)} of those selected.
              </li>
            )}
          </ul>
        )}
      </Loaded>
      <p role="status" className="text-[13px] font-medium empty:hidden">
        {batch.progress}
      </p>
    </FormDialog>
  );
}
