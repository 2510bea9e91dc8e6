import { MAX_SECRET_LENGTH } from '@weir/contracts';
import { useRouter } from 'next/navigation';
import { type ReactNode, useState } from 'react';
import { useRead } from '../api/api.hooks';
import { Dialog, useDialogs } from '../ui';
import { OptionSearch, useDebounced } from '../ui/option-search';
import { showToast } from '../ui/toast';
import { mayGoTo } from '../ui/unsaved';
import { detailHref } from './resource.link';

const TYPE_LABELS = { tenant: 'Tenant', key: 'Key', plan: 'Plan' };
const INACTIVE_LABELS = {
  suspended: 'Suspended',
  disabled: 'Disabled',
  revoked: 'Revoked',
  expired: 'Expired',
  replaced: 'This secret was replaced, and no longer works',
};

export function SearchDialog({ initialText = '' }: { initialText?: string }): ReactNode {
  const router = useRouter();
  const { close } = useDialogs();
  const [text, setText] = useState(initialText);
  const typed = text.trim().slice(0, MAX_SECRET_LENGTH);
  const q = useDebounced(typed);
  const { data, error, isLoading } = useRead('search', q ? { body: { q } } : null, {
    uncached: true,
  });

  const options = (data?.items ?? []).map((hit) => ({
    ...hit,
    label: hit.name,
    detail: [
      TYPE_LABELS[hit.type],
      hit.tenantName,
      hit.hint,
      hit.inactive && INACTIVE_LABELS[hit.inactive],
    ]
      .filter(Boolean)
      .join(' · '),
  }));
  const more = data?.more && 'Only 10 of each kind are shown. Type more to narrow them.';
  const none = data && options.length === 0 && 'Nothing matches. Check for a missing character.';

  return (
    <Dialog
      title="Search"
      description="Find a tenant, key or plan. A pasted secret is never put in a URL."
      wide
      transient
    >
      <OptionSearch
        label="Name, id, hint or secret"
        text={text}
        onTextChange={setText}
        options={options}
        pending={q !== typed || isLoading}
        note={error?.message ?? (more || none)}
        onPick={({ type, id, inactive }) => {
          // The key's page tells of its present secret.
          if (inactive === 'replaced') showToast(INACTIVE_LABELS.replaced, 'warn');
          const href = detailHref(type, id);
          close();
          if (mayGoTo(href)) router.push(href);
        }}
      />
    </Dialog>
  );
}
