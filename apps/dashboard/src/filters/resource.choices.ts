import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { MAX_SECRET_LENGTH, type Page } from '@weir/contracts';
import { call } from '../api/api.client';
import { mayBeSecret, mayBeShortSecret } from '../format/secret.pattern';
import { type Option, useDebounced } from '../ui/option-search';

export interface ChoiceScope {
  type: 'tenant' | 'plan' | 'key';
  /** Offers only what this tenant can use; with null, only what is shared. */
  tenantId?: string | null;
}

interface Choices {
  options: Option[];
  more: boolean;
}

const PAGE_SIZE = 50;

function choicesOf<Item extends { id: string; name: string }>(
  pages: Page<Item>[],
  detailOf: (item: Item) => string | null,
): Choices {
  return {
    options: pages
      .flatMap(({ items }) => items)
      .map((item) => ({ id: item.id, label: item.name, detail: detailOf(item) ?? undefined })),
    more: pages.some(({ nextCursor }) => nextCursor !== null),
  };
}

async function findChoices({ type, tenantId }: ChoiceScope, q: string): Promise<Choices> {
  if (mayBeSecret(q) || mayBeShortSecret(q)) {
    const found = await call('search', { body: { q: q.slice(0, MAX_SECRET_LENGTH) } });
    if (found.bySecret || mayBeSecret(q)) {
      const page = { items: found.items.filter((hit) => hit.type === type), nextCursor: null };
      return choicesOf([page], ({ tenantName }) => tenantName);
    }
  }
  const query = { q, pageSize: PAGE_SIZE };
  if (type === 'tenant') {
    return choicesOf([await call('listTenants', { query })], ({ externalId }) => externalId);
  }
  const owned = { ...query, tenantId: tenantId ?? undefined };
  if (type === 'key') {
    const page = await call('listKeys', { query: owned });
    return choicesOf([page], ({ tenantName, hint }) => `${tenantName} · ${hint}`);
  }
  // Read apart, so that no number of private plans can push the shared ones out.
  const kinds = tenantId === null ? [true] : [true, false];
  const pages = await Promise.all(
    kinds.map((shared) => call('listPlans', { query: { ...owned, shared } })),
  );
  return choicesOf(pages, (plan) => (plan.tenantId ? 'Private' : 'Shared'));
}

/** What a picker offers for some text. While `pending`, they are the choices for earlier text. */
export function useChoices(
  scope: ChoiceScope,
  text: string,
): { choices?: Choices; error: Error | null; pending: boolean } {
  const q = useDebounced(text.trim());
  const { data, error, isPending, isPlaceholderData } = useQuery({
    queryKey: ['choices', scope, q],
    queryFn: () => findChoices(scope, q),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { choices: data, error, pending: q !== text.trim() || isPending || isPlaceholderData };
}
