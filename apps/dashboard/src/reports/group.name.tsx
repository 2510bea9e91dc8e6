import type { Dimension, Usage } from '@weir/contracts';
import type { ReactNode } from 'react';
import { ResourceLink } from '../search/resource.link';
import { Muted, Stacked } from '../ui';
import { CodeLabel } from '../usage/outcomes';

export type Group = NonNullable<Usage['groups']>[number];

export const isLabel = (dimension: Dimension): dimension is `label.${string}` =>
  dimension.startsWith('label.');

function describeNone(dimension: Dimension, group: Group): string {
  if (isLabel(dimension)) {
    return group.overflow ? 'Too many values to tell apart' : `No ${dimension.slice(6)}`;
  }
  const unknown = group.rejectedBy.key_unknown ?? 0;
  if (dimension === 'tenant') return 'Unknown keys';
  if (dimension !== 'key' || unknown === 0) return `No ${dimension}`;
  return unknown === group.allowed + group.rejected ? 'Unknown keys' : 'No key, or an unknown one';
}

interface GroupNameProps {
  dimension: Dimension;
  group: Group;
  /** Which of the group's dimensions this is. */
  position?: number;
}

export function GroupName({ dimension, group, position = 0 }: GroupNameProps): ReactNode {
  const id = group.ids ? group.ids[position] : group.id;
  const name = group.names ? group.names[position] : group.name;
  const tenantName = dimension === 'key' && group.tenantName;
  if (id == null) {
    return (
      <Stacked below={tenantName}>
        <Muted>{describeNone(dimension, group)}</Muted>
      </Stacked>
    );
  }
  if (dimension === 'code') return <CodeLabel code={id} />;
  if (dimension === 'limit' || isLabel(dimension)) {
    return <bdi className="font-medium wrap-anywhere">{id}</bdi>;
  }
  return (
    <Stacked below={tenantName}>
      <ResourceLink type={dimension} id={id}>
        {name ?? id}
      </ResourceLink>
    </Stacked>
  );
}
