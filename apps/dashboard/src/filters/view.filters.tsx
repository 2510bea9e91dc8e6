import type { ReactNode } from 'react';
import { describeLabels } from '../format/label.format';
import { Select } from '../ui';
import { FilterChip, LabelFilter, labelsIn } from './label.filter';
import { ResourceFilter } from './list.filters';
import { RangeFilter } from './range.filter';
import { timeZoneOptions } from './time-zones';
import { useUrlState } from './url-state';
import type { View } from './view.hook';

interface ViewFiltersProps {
  view: View;
  offersZones?: boolean;
  /** The page's own filters. */
  children?: ReactNode;
}

/** A control for each part of a view, so that whatever narrows a page can be seen and taken off. */
export function ViewFilters({ view, offersZones, children }: ViewFiltersProps): ReactNode {
  const [state, update] = useUrlState();
  const { timeZone, subject } = view;
  return (
    <>
      <RangeFilter view={view} />
      {view.filters.map((type) => (
        <ResourceFilter key={type} type={type} />
      ))}
      {children}
      {offersZones ? (
        <div className="w-32 max-sm:grow sm:w-40">
          <Select
            aria-label="Time zone"
            value={timeZone}
            options={timeZoneOptions(timeZone)}
            onChange={(zone) => update({ timeZone: zone })}
          />
        </div>
      ) : (
        state.timeZone && (
          <FilterChip text={`${timeZone} time`} onRemove={() => update({ timeZone: '' })} />
        )
      )}
      <LabelFilter tenantId={subject.tenantId} unreported={view.isLog} />
    </>
  );
}

/** For a card that cannot be narrowed to the page's labels. */
export function UnfilteredNote(): ReactNode {
  const labels = describeLabels(labelsIn(useUrlState()[0]));
  if (!labels) return null;
  return (
    <p className="border-b px-4 py-2 text-xs wrap-anywhere text-muted">
      For all calls, not only those with {labels}.
    </p>
  );
}
