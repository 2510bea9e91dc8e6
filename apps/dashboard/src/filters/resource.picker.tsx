import type { Page } from '@weir/contracts';
import { ChevronsUpDown } from 'lucide-react';
import { Popover } from 'radix-ui';
import { type ReactNode, useState } from 'react';
import { useRead } from '../api/api.hooks';
import { mayBeSecret } from '../format/secret.pattern';
import { type Binding, type ControlProps, Field, type Labelled } from '../ui';
import { type Option, OptionSearch, useDebounced } from '../ui/option-search';

const ROUTES = {
  tenant: { list: 'listTenants', get: 'getTenant' },
  plan: { list: 'listPlans', get: 'getPlan' },
  key: { list: 'listKeys', get: 'getKey' },
} as const;

interface Choice {
  type: keyof typeof ROUTES;
  /** An id, or '' for none. */
  value: string;
  onChange: (id: string) => void;
  /** What choosing none means, such as "All tenants". Without it, one must be chosen. */
  noneLabel?: string;
  /** Offers only what this tenant can use; with null, only what is shared. */
  tenantId?: string | null;
}

function Choices({ type, noneLabel, tenantId, onChange }: Choice): ReactNode {
  const [text, setText] = useState('');
  const q = useDebounced(mayBeSecret(text) ? '' : text.trim());
  const query = { q, pageSize: 50, tenantId: type === 'key' ? (tenantId ?? undefined) : undefined };
  const { data, error } = useRead(ROUTES[type].list, { query });
  const page: Page<{ id: string; name: string; tenantId?: string | null }> | undefined = data;

  const options: Option[] = (page?.items ?? [])
    .filter((item) => tenantId === undefined || !item.tenantId || item.tenantId === tenantId)
    .map(({ id, name }) => ({ id, label: name }));
  const more = page?.nextCursor && 'There are more. Type to narrow the list.';
  const none = page ? options.length === 0 && `No ${type} found.` : 'Loading…';
  return (
    <OptionSearch
      label={`Find a ${type}`}
      text={text}
      onTextChange={setText}
      options={noneLabel && !text ? [{ id: '', label: noneLabel }, ...options] : options}
      note={error?.message ?? (more || none)}
      onPick={({ id }) => onChange(id)}
    />
  );
}

/** Chooses one tenant, plan or key, searching on the server since there may be very many. */
export function ResourcePicker({
  type,
  value,
  onChange,
  noneLabel,
  tenantId,
  ...control
}: Choice & ControlProps): ReactNode {
  const [open, setOpen] = useState(false);
  const chosen = useRead(ROUTES[type].get, value ? { id: value } : null);
  const chosenLabel = chosen.error ? value : (chosen.data?.name ?? '…');

  function choose(id: string): void {
    setOpen(false);
    onChange(id);
  }

  return (
    <Popover.Root open={open} onOpenChange={setOpen} modal>
      <Popover.Trigger
        role="combobox"
        {...control}
        className="flex control items-center justify-between gap-2"
      >
        <span className="truncate">{value ? chosenLabel : (noneLabel ?? `Choose a ${type}`)}</span>
        <ChevronsUpDown className="size-3.5 shrink-0 text-muted" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={`Choose a ${type}`}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="w-(--radix-popover-trigger-width) min-w-64 popup"
        >
          <Choices {...{ type, value, noneLabel, tenantId }} onChange={choose} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

export function ResourceField({
  label,
  hint,
  name,
  ...choice
}: Labelled & Binding<string> & Choice): ReactNode {
  return (
    <Field label={label} hint={hint} name={name}>
      {(control) => <ResourcePicker {...control} {...choice} />}
    </Field>
  );
}
