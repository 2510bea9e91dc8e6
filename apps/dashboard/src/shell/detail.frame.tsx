import { FileQuestion } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { Output } from '../api/api.client';
import { hasCode } from '../api/api.error';
import { useRead } from '../api/api.hooks';
import { useUrlState } from '../filters/url-state';
import type { ResourceType } from '../search/resource.link';
import { ButtonLink, Card, Empty, Loaded } from '../ui';

const ROUTES = {
  tenant: 'getTenant',
  key: 'getKey',
  plan: 'getPlan',
  webhook: 'getWebhook',
  'price-list': 'getPriceList',
} as const;

interface DetailFrameProps<Type extends ResourceType> {
  type: Type;
  /** False for a page that itself sees to being fresh. */
  refreshMs?: false;
  /** Shown in place of `Missing`, where something outlives a deletion. */
  ifMissing?: (id: string) => ReactNode;
  children: (resource: Output<(typeof ROUTES)[Type]>) => ReactNode;
}

export function Missing({ type }: { type: ResourceType }): ReactNode {
  const noun = type.replace('-', ' ');
  return (
    <Card>
      <Empty
        icon={FileQuestion}
        title={`No such ${noun}`}
        action={<ButtonLink href={`/${type}s/`}>See all {noun}s</ButtonLink>}
      >
        It may have been deleted. The audit log tells by whom, and reports keep its usage.
      </Empty>
    </Card>
  );
}

/** Loads the resource whose id is in the query string. */
export function DetailFrame<Type extends ResourceType>({
  type,
  refreshMs,
  ifMissing,
  children,
}: DetailFrameProps<Type>): ReactNode {
  const [{ id }] = useUrlState();
  const query = useRead(ROUTES[type as ResourceType], id ? { id } : null, { refreshMs });
  if (!id || hasCode(query.error, 'not_found')) {
    return id && ifMissing ? ifMissing(id) : <Missing type={type} />;
  }
  return (
    <Loaded query={query}>
      {(resource) => (
        <Fragment key={id}>{children(resource as Output<(typeof ROUTES)[Type]>)}</Fragment>
      )}
    </Loaded>
  );
}
