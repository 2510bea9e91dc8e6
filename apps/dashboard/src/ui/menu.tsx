import { Ellipsis, type LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { type ReactNode, useRef } from 'react';
import { Button } from './button';

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  destructive?: boolean;
  onSelect: () => void;
}

interface MenuProps {
  label: string;
  /** False leaves an item out. */
  items: (MenuItem | false)[];
  variant?: 'plain' | 'quiet';
  trigger?: ReactNode;
}

export function Menu({ label, items, variant = 'quiet', trigger }: MenuProps): ReactNode {
  const chosen = useRef<MenuItem | null>(null);
  const shown = items.filter((item) => item !== false);
  if (shown.length === 0) return null;

  // Run once the focus is back on the trigger, so that a dialog can return it there too.
  function runChosen(): void {
    const item = chosen.current;
    chosen.current = null;
    if (item) queueMicrotask(item.onSelect);
  }

  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild aria-label={label}>
        {trigger ?? <Button variant={variant} icon={Ellipsis} />}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={runChosen}
          className="min-w-48 popup outline-none"
        >
          {shown.map((item) => (
            <DropdownMenu.Item
              key={item.label}
              onSelect={() => (chosen.current = item)}
              className={`flex cursor-pointer items-center gap-2 rounded-md px-2 py-1.5 text-[13px] outline-none data-highlighted:bg-wash ${item.destructive ? 'text-danger' : ''}`}
            >
              <item.icon className="size-4 opacity-70" />
              {item.label}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
