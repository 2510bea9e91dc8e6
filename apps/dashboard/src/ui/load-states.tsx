import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/api.error';
import { Button } from './button';
import { Notice } from './notice';

interface Loadable<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

interface LoadedProps<Data> {
  query: Loadable<Data>;
  /** Rows of the placeholder, to hold roughly the space that the content will take. */
  rows?: number;
  children: (data: Data) => ReactNode;
}

/** Shows data once there is some. A failure shows its reason, above any older data. */
export function Loaded<Data>({ query, rows = 3, children }: LoadedProps<Data>): ReactNode {
  const { data, error } = query;
  return (
    <>
      {error && (
        <div className="p-3">
          <Notice tone="danger" action={<Button onClick={() => query.refetch()}>Try again</Button>}>
            {error.message} {data !== undefined && 'What is shown may be out of date.'}
            {error instanceof ApiError && error.requestId && (
              <span className="block font-mono text-xs">{error.requestId}</span>
            )}
          </Notice>
        </div>
      )}
      {data !== undefined ? children(data) : !error && <Skeleton rows={rows} />}
    </>
  );
}

export function Skeleton({ rows }: { rows: number }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="space-y-4 p-4 motion-safe:animate-pulse">
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} className="h-5 rounded bg-wash odd:w-2/3" />
      ))}
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="flex flex-col items-center px-6 py-10 text-center">
      <span className="mb-3 rounded-lg border bg-page p-2 text-muted">
        <Icon className="size-5" strokeWidth={1.6} />
      </span>
      <p className="font-medium">{title}</p>
      <p className="mt-1 max-w-sm text-[13px] text-muted">{children}</p>
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}
