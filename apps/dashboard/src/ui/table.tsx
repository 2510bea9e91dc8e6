import { type ReactNode, useSyncExternalStore } from 'react';

export interface Column<Row> {
  header: string;
  /** Shown in place of the header's text. */
  control?: ReactNode;
  cell: (row: Row) => ReactNode;
  /** Numbers align right; actions do too, under a header that only screen readers get. */
  kind?: 'number' | 'actions' | 'selection';
  /** At phone width, a line under the row and not a column. */
  secondary?: boolean;
}

export interface TableProps<Row> {
  label: string;
  /** False leaves a column out. */
  columns: (Column<Row> | false)[];
  total?: Row;
  empty?: ReactNode;
}

const NARROW = '(width < 48rem)';

function onWidthChange(listener: () => void): () => void {
  const media = matchMedia(NARROW);
  media.addEventListener('change', listener);
  return () => media.removeEventListener('change', listener);
}

function classesOf<Row>({ kind }: Column<Row>): string {
  if (kind === 'selection') return 'w-0 pl-4';
  const alignment = kind ? 'text-right whitespace-nowrap tabular-nums' : 'text-left';
  return `px-2 first:pl-4 last:pr-4 sm:px-4 ${alignment}`;
}

function FoldedCells<Row>({ columns, row }: { columns: Column<Row>[]; row: Row }): ReactNode {
  const filled = columns
    .map(({ header, cell }) => ({ header, content: cell(row) }))
    .filter(({ content }) => content !== undefined && content !== null && content !== '');
  return (
    <dl className="flex flex-wrap gap-x-4 gap-y-1 text-xs">
      {filled.map(({ header, content }) => (
        <div key={header} className="flex items-baseline gap-1.5">
          <dt className="font-normal whitespace-nowrap text-muted">{header}</dt>
          <dd className="*:min-w-0">{content}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Table<Row extends object>({
  label,
  columns,
  rows,
  total,
  empty,
}: TableProps<Row> & { rows: Row[] }): ReactNode {
  const narrow = useSyncExternalStore(onWidthChange, () => matchMedia(NARROW).matches);
  if (rows.length === 0 && empty) return empty;
  const given = columns.filter((column) => column !== false);
  const folded = given.filter(({ secondary }) => narrow && secondary);
  const shown = given.filter((column) => !folded.includes(column));

  const linesOf = (row: Row): ReactNode => (
    <>
      <tr className="border-t">
        {shown.map((column) => (
          <td
            key={column.header}
            className={`${classesOf(column)} ${column.kind === 'actions' ? 'w-0' : 'py-2.5'}`}
          >
            {column.cell(row)}
          </td>
        ))}
      </tr>
      {folded.length > 0 && (
        <tr>
          <td colSpan={shown.length} className="px-4 pb-2.5">
            <FoldedCells columns={folded} row={row} />
          </td>
        </tr>
      )}
    </>
  );
  return (
    <div
      tabIndex={0}
      role="group"
      aria-label={label}
      className="relative overflow-x-auto -outline-offset-2!"
    >
      <table aria-label={label} className="w-full text-[13px]">
        <thead>
          <tr className="text-xs text-muted">
            {shown.map((column) => (
              <th
                key={column.header}
                className={`h-9 font-medium whitespace-nowrap ${classesOf(column)}`}
              >
                {column.control ?? (
                  <span className={column.kind === 'actions' ? 'sr-only' : ''}>
                    {column.header}
                  </span>
                )}
              </th>
            ))}
          </tr>
        </thead>
        {rows.map((row, index) => (
          <tbody key={'id' in row && row.id ? String(row.id) : index} className="hover:bg-page">
            {linesOf(row)}
          </tbody>
        ))}
        {total && <tfoot className="bg-page font-semibold">{linesOf(total)}</tfoot>}
      </table>
    </div>
  );
}

/** A cell's main text, over a quieter line. */
export function Stacked({ below, children }: { below: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-16 wrap-anywhere sm:min-w-28">
      <div className="font-medium">{children}</div>
      <div className="text-xs font-normal text-muted">{below}</div>
    </div>
  );
}

export function Muted({ children }: { children: ReactNode }): ReactNode {
  return <span className="text-muted">{children}</span>;
}
