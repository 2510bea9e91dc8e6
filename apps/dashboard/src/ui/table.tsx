import type { ReactNode } from 'react';
import type { ListQuery } from '../api/api.hooks';
import { Button } from './button';
import { Loaded } from './load-states';

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Numbers align right; actions do too, under a header that only screen readers get. */
  kind?: 'number' | 'actions';
  /** Left out at phone width. */
  secondary?: boolean;
}

interface TableProps<Row> {
  label: string;
  /** False leaves a column out. */
  columns: (Column<Row> | false)[];
  total?: Row;
  empty?: ReactNode;
}

function classesOf<Row>({ kind, secondary }: Column<Row>): string {
  const alignment = kind ? 'text-right whitespace-nowrap tabular-nums' : 'text-left';
  return `px-2 first:pl-4 last:pr-4 sm:px-4 ${alignment} ${secondary ? 'max-md:hidden' : ''}`;
}

export function Table<Row extends object>({
  label,
  columns,
  rows,
  total,
  empty,
}: TableProps<Row> & { rows: Row[] }): ReactNode {
  if (rows.length === 0 && empty) return empty;
  const shown = columns.filter((column) => column !== false);
  const cellsOf = (row: Row): ReactNode =>
    shown.map((column) => (
      <td
        key={column.header}
        className={`${classesOf(column)} ${column.kind === 'actions' ? 'w-0' : 'py-2.5'}`}
      >
        {column.cell(row)}
      </td>
    ));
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
                <span className={column.kind === 'actions' ? 'sr-only' : ''}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={'id' in row && row.id ? String(row.id) : index}
              className="border-t hover:bg-page"
            >
              {cellsOf(row)}
            </tr>
          ))}
        </tbody>
        {total && (
          <tfoot>
            <tr className="border-t bg-page font-semibold">{cellsOf(total)}</tr>
          </tfoot>
        )}
      </table>
    </div>
  );
}

export interface PagedTableProps<Row> extends TableProps<Row> {
  list: ListQuery<Row>;
}

export function PagedTable<Row extends object>({
  list,
  ...table
}: PagedTableProps<Row>): ReactNode {
  return (
    <>
      <Loaded query={list}>{(rows) => <Table {...table} rows={rows} />}</Loaded>
      <ShowMore list={list} />
    </>
  );
}

export function ShowMore({ list }: { list: ListQuery<unknown> }): ReactNode {
  if (!list.hasNextPage) return null;
  return (
    <div className="border-t p-2 text-center">
      <Button
        variant="quiet"
        disabled={list.isFetchingNextPage}
        onClick={() => list.fetchNextPage()}
      >
        Show more
      </Button>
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
