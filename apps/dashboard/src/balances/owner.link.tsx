import type { Labels, OwnerKind } from '@weir/contracts';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { labelParameters } from '../filters/label.filter';
import { useCarriedView } from '../filters/view.hook';
import { detailHref } from '../search/resource.link';

interface OwnerLinkProps {
  kind: OwnerKind;
  id: string;
  labels: Labels | undefined;
  /** The name of a budget that the look-up is to meet, whatever other labels it asks for. */
  budget?: string;
  children: ReactNode;
}

/** To a key's or tenant's page, with the balances of these labels looked up, or else of the view's. */
export function OwnerLink({ kind, id, labels, budget, children }: OwnerLinkProps): ReactNode {
  const carried = useCarriedView();
  const lookedUp = labels ? labelParameters(labels) : carried.labels;
  const href = detailHref(kind, id, { ...carried.times, budget, ...lookedUp });
  return (
    <Link href={href} prefetch={false} className="link wrap-anywhere">
      {children}
    </Link>
  );
}
