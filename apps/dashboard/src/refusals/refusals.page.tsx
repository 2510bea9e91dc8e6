'use client';

import { DECISION_STATUS, type RefusalLogQuery } from '@weir/contracts';
import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList, useRead } from '../api/api.hooks';
import { FilterChip } from '../filters/label.filter';
import { type RangeOptions, USAGE_RANGES } from '../filters/time-range';
import { useUrlState } from '../filters/url-state';
import { ViewFilters } from '../filters/view.filters';
import { useView } from '../filters/view.hook';
import { formatTime } from '../format/time.format';
import { Card, Empty, Loaded, Notice, PageHeader, Select, ShowMore, Table, Toolbar } from '../ui';
import { describeCode } from '../usage/outcomes';
import { refusalColumnsIn } from './refusal.columns';

const RANGES: RangeOptions = [['all', 'All that is kept'], ...USAGE_RANGES];
const REASONS = Object.keys(DECISION_STATUS)
  .filter((code) => code !== 'ok' && code !== 'unavailable')
  .map((code) => [code, describeCode(code)] as const);

export function RefusalsPage(): ReactNode {
  const [state, update] = useUrlState();
  const { code = '', limit, limitPlanId, fromPlanVersion } = state;
  const view = useView({
    usualRange: 'all',
    ranges: RANGES,
    filters: ['tenant', 'key'],
    isLog: true,
  });
  const { range, timeZone } = view;
  const shadow = state.shadow === 'true';
  const query = {
    ...view.query,
    code: code as RefusalLogQuery['code'],
    shadow,
    limit,
    limitPlanId,
    fromPlanVersion: Number(fromPlanVersion) || undefined,
  };
  const list = useList('listRefusedCalls', { query });
  const newest = useRead('listRefusedCalls', { query: { ...query, pageSize: 1 } }, range);
  const droppedThrough = newest.data?.droppedThrough;

  return (
    <>
      <PageHeader
        title="Refusals"
        description={`Refused calls, and how the limit stood. Times are in ${timeZone}.`}
      />
      <Toolbar>
        <ViewFilters view={view}>
          <Select
            aria-label="Filter by reason"
            value={code}
            options={[['', 'Any reason'], ...REASONS]}
            onChange={(value) => update({ code: value })}
          />
          <Select<string>
            aria-label="Refused or shadowed"
            value={shadow ? 'true' : ''}
            options={[
              ['', 'Refused'],
              ['true', 'Over a shadow'],
            ]}
            onChange={(value) => update({ shadow: value })}
          />
          {limit && (
            <FilterChip
              text={`limit ${limit}`}
              onRemove={() => update({ limit: '', limitPlanId: '', fromPlanVersion: '' })}
            />
          )}
        </ViewFilters>
      </Toolbar>
      {droppedThrough && (
        <Notice tone="warn">
          There were too many refusals to list them all, so some up to{' '}
          {formatTime(droppedThrough, 'dayTime', timeZone)} may be missing. Reports count every one.
        </Notice>
      )}
      <Card>
        <div aria-busy={list.isPlaceholderData} className="aria-busy:opacity-50">
          <Loaded query={list}>
            {(rows) => (
              <Table
                label="Refused calls"
                columns={refusalColumnsIn(timeZone)}
                rows={rows}
                empty={
                  <Empty icon={CircleCheck} title="No such call was refused">
                    Choose a longer range, or fewer filters. By default the log keeps 7 days.
                  </Empty>
                }
              />
            )}
          </Loaded>
          <ShowMore list={list} />
        </div>
      </Card>
    </>
  );
}
