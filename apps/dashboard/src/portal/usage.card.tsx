import { type ReactNode, useState } from 'react';
import { request } from '../api/api.client';
import { useRead } from '../api/api.hooks';
import { currencyOf, formatAmountFigure } from '../format/amount.format';
import { formatFigure } from '../format/number.format';
import { Card, Loaded, Select } from '../ui';
import { OutcomeLabel, outcomeOf } from '../usage/outcomes';
import { titleOf } from './allowance.wording';
import { CsvButton } from './csv.button';
import { REFRESH, usePortal } from './portal.context';
import { type Range, RANGES } from './ranges';
import { UsageChart } from './usage.chart';

const ACCEPTED = { id: 'ok', label: 'Calls accepted', colour: 'water' };

function nameOf(meter: string): string {
  if (meter === 'permits') return 'Units';
  const currency = currencyOf(meter);
  return currency ? `Spent, ${currency}` : titleOf(meter).trim();
}

function Figure({ label, value }: { label: ReactNode; value: string }): ReactNode {
  return (
    <div>
      <dt className="text-xs text-muted">{label}</dt>
      <dd className="text-xl font-semibold tracking-tight tabular-nums">{value}</dd>
    </div>
  );
}

interface UsageCardProps {
  range: Range;
  setRange: (range: Range) => void;
}

export function UsageCard({ range, setRange }: UsageCardProps): ReactNode {
  const { tenantId } = usePortal();
  const [chosen, choose] = useState('');
  const query = { tenantId, ...RANGES[range] };
  const usage = useRead('getPortalUsage', { query }, REFRESH);
  const { cost = {}, allowed } = usage.data?.totals ?? {};
  // Where every call costs one unit, units say nothing that calls do not.
  const meters = Object.keys(cost).filter(
    (meter) => meter !== 'permits' || cost[meter] !== allowed,
  );
  const meter = meters.includes(chosen) ? chosen : '';

  const actions = (
    <>
      {meters.length > 0 && (
        <Select
          aria-label="What the chart shows"
          value={meter}
          options={[['', 'Calls'], ...meters.map((name): [string, string] => [name, nameOf(name)])]}
          onChange={choose}
        />
      )}
      <Select
        aria-label="Time range"
        value={range}
        options={(Object.keys(RANGES) as Range[]).map((name): [Range, string] => [name, name])}
        onChange={setRange}
      />
      <CsvButton
        title="usage"
        read={() => request('getPortalUsage', { query: { ...query, format: 'csv' } })}
      />
    </>
  );
  return (
    <Card title="Usage" actions={actions}>
      <Loaded query={usage} rows={8}>
        {(data) => (
          <>
            <dl className="flex flex-wrap gap-x-10 gap-y-3 px-4 pt-4">
              <Figure
                label={<OutcomeLabel outcome={ACCEPTED} />}
                value={formatFigure(data.totals.allowed)}
              />
              <Figure
                label={
                  <OutcomeLabel outcome={outcomeOf('budget_exhausted')} label="Calls refused" />
                }
                value={formatFigure(data.totals.rejected)}
              />
              {meters.map((name) => (
                <Figure
                  key={name}
                  label={nameOf(name)}
                  value={formatAmountFigure(cost[name]!, name)}
                />
              ))}
            </dl>
            <div className="p-2">
              <UsageChart usage={data} meter={meter} />
            </div>
          </>
        )}
      </Loaded>
    </Card>
  );
}
