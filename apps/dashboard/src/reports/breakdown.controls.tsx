import {
  type Dimension,
  type UsageQuery,
  usageQuerySchema,
  type UsageTotals,
} from '@weir/contracts';
import type { ReactNode } from 'react';
import { useLabelNames } from '../filters/label.filter';
import { useUrlState } from '../filters/url-state';
import { unitOf } from '../format/amount.format';
import { useOperator } from '../session/operator.context';
import { Select } from '../ui';
import { describeDimension, FIXED_DIMENSIONS } from './dimensions';

export interface Breakdown {
  /** None for a breakdown by time. */
  dimensions: Dimension[];
  sort: UsageQuery['sort'];
}

/** What the URL asks for. Whatever the API would refuse counts as not asked. */
export function useBreakdown(): Breakdown {
  const [state] = useUrlState();
  const usual = useOperator().seesAllTenants && !state.tenantId ? 'tenant' : 'key';
  if (state.groupBy === 'time') return { dimensions: [], sort: 'calls' };
  const { groupBy, sort } = usageQuerySchema.shape;
  return {
    dimensions: (groupBy.safeParse(state.groupBy).data ?? usual).split(',') as Dimension[],
    sort: sort.safeParse(state.sort).data ?? 'calls',
  };
}

interface ControlsProps extends Breakdown {
  tenantId: string | undefined;
  totals: UsageTotals | undefined;
}

export function BreakdownControls({
  dimensions,
  sort,
  tenantId,
  totals,
}: ControlsProps): ReactNode {
  const [, update] = useUrlState();
  const [first, second, third] = dimensions;
  const labels = useLabelNames(tenantId)
    .filter(({ reported }) => reported)
    .map(({ name }) => `label.${name}`);
  const all = [...new Set([...Object.keys(FIXED_DIMENSIONS), ...labels, ...dimensions])];
  const options = (prefix: string, ...except: string[]): [string, string][] =>
    (all as Dimension[])
      .filter((dimension) => !except.includes(dimension))
      .map((dimension) => {
        const words = describeDimension(dimension);
        return [dimension, `${prefix} ${words[0]!.toLowerCase()}${words.slice(1)}`];
      });
  const choose = (...chosen: (string | undefined)[]): void =>
    update({ groupBy: [...new Set(chosen)].filter(Boolean).join() });

  const costs = Object.keys(totals?.cost ?? {}).map((meter) => `cost.${meter}`);
  const orders = [...new Set([...costs, sort])].filter((order) => /^cost\.[^_]/.test(order));
  return (
    <>
      <Select<string>
        aria-label="Break down by"
        value={first ?? 'time'}
        options={[...options('By'), ['time', 'By time']]}
        onChange={(value) => (value === 'time' ? choose(value) : choose(value, second, third))}
      />
      {first && (
        <>
          <Select<string>
            aria-label="Then by"
            value={second ?? ''}
            options={[['', 'And nothing else'], ...options('And by', first)]}
            onChange={(value) => choose(first, value, value && third)}
          />
          {second && (
            <Select<string>
              aria-label="Last by"
              value={third ?? ''}
              options={[['', 'And nothing else'], ...options('And by', first, second)]}
              onChange={(value) => choose(first, second, value)}
            />
          )}
          <Select<string>
            aria-label="Order"
            value={sort}
            options={[
              ['calls', 'Most calls first'],
              ['rejected', 'Most refused first'],
              ...(totals?.shadowRejected || sort === 'shadowRejected'
                ? [['shadowRejected', 'Most over a shadow first'] as const]
                : []),
              ...orders.map((order) => [order, `Most ${unitOf(order.slice(5))} first`] as const),
            ]}
            onChange={(value) => update({ sort: value })}
          />
        </>
      )}
    </>
  );
}
