import { type ReactNode, useId } from 'react';

interface CardProps {
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Card({ title, description, actions, children }: CardProps): ReactNode {
  const titleId = useId();
  return (
    <section
      aria-labelledby={title && titleId}
      className="min-w-0 overflow-clip rounded-xl border bg-surface shadow-xs"
    >
      {title && (
        <header className="flex min-h-13.25 flex-wrap items-center justify-between gap-x-4 gap-y-2 border-b px-4 py-2.5">
          <div className="min-w-0">
            <h2 id={titleId} className="font-semibold">
              {title}
            </h2>
            {description && <p className="text-[13px] text-muted">{description}</p>}
          </div>
          {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

/** Labelled values. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-6 gap-y-2.5 p-4 text-[13px]">
      {Object.entries(facts).map(
        ([label, value]) =>
          value && (
            <div key={label} className="contents">
              <dt className="text-muted">{label}</dt>
              <dd className="wrap-anywhere">{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

interface ColumnsProps {
  aside: ReactNode;
  /** More of the main column, which comes after the aside where they are stacked. */
  below?: ReactNode;
  children: ReactNode;
}

/** A main column with a narrower one beside it, stacked on small screens. */
export function Columns({ aside, below, children }: ColumnsProps): ReactNode {
  return (
    <div className="grid grid-cols-1 items-start gap-5 xl:grid-cols-[minmax(0,1fr)_22rem] xl:grid-rows-[auto_1fr]">
      <div className="space-y-5">{children}</div>
      <div className="space-y-5 xl:row-span-2">{aside}</div>
      {below && <div className="space-y-5">{below}</div>}
    </div>
  );
}
