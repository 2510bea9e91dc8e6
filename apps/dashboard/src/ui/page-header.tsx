import { ChevronLeft } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';

interface PageHeaderProps {
  title: string;
  parent?: { label: string; href: string };
  badge?: ReactNode;
  description?: ReactNode;
  /** Actions and controls. */
  children?: ReactNode;
}

export function PageHeader({
  title,
  parent,
  badge,
  description,
  children,
}: PageHeaderProps): ReactNode {
  return (
    <header className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
      <div className="min-w-0">
        {parent && (
          <Link
            href={parent.href}
            className="mb-1.5 -ml-1 inline-flex items-center text-[13px] text-muted hover:text-ink"
          >
            <ChevronLeft className="size-4" />
            {parent.label}
          </Link>
        )}
        <div className="flex flex-wrap items-center gap-x-2.5">
          <h1 className="text-[22px] font-semibold tracking-tight wrap-anywhere">{title}</h1>
          {badge}
        </div>
        {description && <p className="mt-0.5 text-muted">{description}</p>}
      </div>
      {children && <Toolbar>{children}</Toolbar>}
    </header>
  );
}

export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap items-center gap-2 max-sm:w-full">{children}</div>;
}
