import { Search, SearchX } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { call } from '../api/api.client';
import { looksRandom, mayBeSecret, mayBeShortSecret } from '../format/secret.pattern';
import { SearchDialog } from '../search/search.dialog';
import { useOperator } from '../session/operator.context';
import { Button, Empty, Select, useDialogs } from '../ui';
import { ResourcePicker } from './resource.picker';
import { type UrlState, useUrlState } from './url-state';

export function ResourceFilter({ type }: { type: 'tenant' | 'plan' | 'key' }): ReactNode {
  const [state, update] = useUrlState();
  const { seesAllTenants } = useOperator();
  if (type === 'tenant' && !seesAllTenants) return null;
  return (
    <div className="w-32 max-sm:grow sm:w-40">
      <ResourcePicker
        type={type}
        aria-label={`Filter by ${type}`}
        noneLabel={`All ${type}s`}
        tenantId={type === 'tenant' ? undefined : state.tenantId}
        value={state[`${type}Id`] ?? ''}
        // A key is one tenant's, and would match nothing of the next.
        onChange={(id) => update({ ...(type === 'tenant' && { keyId: '' }), [`${type}Id`]: id })}
      />
    </div>
  );
}

export function StatusFilter({ statuses }: { statuses: Record<string, string> }): ReactNode {
  const [{ status = '' }, update] = useUrlState();
  return (
    <Select
      aria-label="Filter by status"
      value={status}
      options={[['', 'Any status'], ...Object.entries(statuses)]}
      onChange={(status) => update({ status })}
    />
  );
}

/** Asks the API, since a name, an external id and an imported secret can look alike. */
async function isSecret(text: string): Promise<boolean> {
  const isLikely = mayBeSecret(text);
  if (!isLikely && !mayBeShortSecret(text)) return false;
  const found = await call('search', { body: { q: text } }).catch(() => null);
  if (!isLikely) return Boolean(found?.bySecret);
  return !found || found.bySecret || (found.items.length === 0 && looksRandom(text));
}

/** Filters a list by `q`. A pasted secret goes to the search dialog, which sends it in a body. */
export function TextFilter({ label }: { label: string }): ReactNode {
  const [{ q = '' }, update] = useUrlState();
  const { open } = useDialogs();
  const [typed, setTyped] = useState<string | null>(null);
  const [sent, setSent] = useState(q);
  const [seen, setSeen] = useState(q);
  if (q !== seen) {
    setSeen(q);
    // Back, a link or "Clear filters" has changed the URL, and not this box.
    if (q !== sent) setTyped(null);
  }

  useEffect(() => {
    if (typed === null) return;
    const { pathname } = location;
    let current = true;
    async function apply(text: string): Promise<void> {
      const secret = await isSecret(text);
      if (!current || location.pathname !== pathname) return;
      if (secret) {
        setTyped(null);
        open(<SearchDialog initialText={text} />);
      } else {
        setSent(text);
        update({ q: text });
      }
    }
    const timer = setTimeout(() => void apply(typed.trim()), 200);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [typed, open, update]);

  return (
    <div className="relative w-full sm:w-72">
      <Search className="absolute inset-y-0 left-2.5 my-auto size-4 text-muted" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        className="control pl-8!"
        value={typed ?? q}
        onChange={(event) => setTyped(event.target.value)}
      />
    </div>
  );
}

const FILTERS: (keyof UrlState)[] = [
  'q',
  'tenantId',
  'planId',
  'status',
  'resourceId',
  'range',
  'from',
  'to',
];

/** For an empty list: "nothing matches" under a filter, else its children. */
export function UnlessFiltered({ children }: { children: ReactNode }): ReactNode {
  const [state, update] = useUrlState();
  if (!FILTERS.some((name) => state[name])) return children;
  const clear = (): void => update(Object.fromEntries(FILTERS.map((name) => [name, ''])));
  return (
    <Empty
      icon={SearchX}
      title="Nothing matches"
      action={<Button onClick={clear}>Clear filters</Button>}
    >
      Try other words, or fewer filters.
    </Empty>
  );
}
