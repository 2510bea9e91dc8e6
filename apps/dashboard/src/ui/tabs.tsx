import { Tabs as Radix } from 'radix-ui';
import type { ReactNode } from 'react';

export function Tabs({
  label,
  tabs,
}: {
  label: string;
  tabs: Record<string, ReactNode>;
}): ReactNode {
  const entries = Object.entries(tabs);
  return (
    <Radix.Root defaultValue="0">
      <Radix.List aria-label={label} className="mb-3 flex flex-wrap gap-x-4 border-b">
        {entries.map(([title], index) => (
          <Radix.Trigger
            key={title}
            value={String(index)}
            className="-mb-px border-b-2 border-transparent py-2 text-[13px] font-medium text-muted hover:text-ink aria-selected:border-ink aria-selected:text-ink"
          >
            {title}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {entries.map(([title, content], index) => (
        <Radix.Content key={title} value={String(index)} className="space-y-3">
          {content}
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}
