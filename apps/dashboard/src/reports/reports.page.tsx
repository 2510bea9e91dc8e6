'use client';

import type { ReactNode } from 'react';
import { ViewFilters } from '../filters/view.filters';
import { useView } from '../filters/view.hook';
import { PageHeader, Toolbar } from '../ui';
import { TrafficCard } from '../usage/traffic.card';
import { BreakdownCard } from './breakdown.card';
import { useBreakdown } from './breakdown.controls';
import { isLabel } from './group.name';

export function ReportsPage(): ReactNode {
  const breakdown = useBreakdown();
  const view = useView({
    usualRange: 'current',
    filters: ['tenant', 'plan', 'key'],
    groupsByLabel: breakdown.dimensions.some(isLabel),
  });
  return (
    <>
      <PageHeader
        title="Reports"
        description="What was used, exactly as it was enforced. Cost leaves out refusals and open holds."
      />
      <Toolbar>
        <ViewFilters view={view} offersZones />
      </Toolbar>
      <TrafficCard view={view} />
      <BreakdownCard view={view} breakdown={breakdown} />
    </>
  );
}
