import type { UsageTotals } from '@weir/contracts';
import { ArrowDownRight, ArrowUpRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatAmountFigure, unitOf } from '../format/amount.format';
import { formatFigure, formatPercent } from '../format/number.format';
import { refusalRate } from './outcomes';

export function Figure({
  label,
  value,
  children,
}: {
  label: string;
  value: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div role="group" aria-label={label} className="min-w-0 bg-surface px-4 py-3">
      <p className="truncate text-[13px] text-muted">{label}</p>
      <p className="text-2xl font-semibold tracking-tight tabular-nums">{value}</p>
      <p className="min-h-4 text-xs text-muted">{children}</p>
    </div>
  );
}

function RateChange({ now, before }: { now: number; before: number }): ReactNode {
  const text = `${formatPercent(before)} before`;
  if (formatPercent(now) === formatPercent(before)) return text;
  const Icon = now > before ? ArrowUpRight : ArrowDownRight;
  return (
    <span className={`flex items-center gap-0.5 ${now > before ? 'text-danger' : 'text-accent'}`}>
      <Icon className="size-3.5" />
      {now > before ? 'Up' : 'Down'} from {formatPercent(before)}
    </span>
  );
}

/** `previous` is the period of the same length just before. */
export function HeadlineFigures({
  totals,
  previous,
}: {
  totals: UsageTotals;
  previous?: UsageTotals;
}): ReactNode {
  const meters = Object.keys(totals.cost).sort();
  const before = (value: number = 0, meter: string = 'permits'): ReactNode =>
    previous && `${formatAmountFigure(value, meter)} in the period before`;
  const hadCalls = previous && previous.allowed + previous.rejected > 0;
  return (
    <div className="flex flex-wrap gap-px border-b bg-line *:grow *:basis-36">
      <Figure label="Allowed" value={formatFigure(totals.allowed)}>
        {before(previous?.allowed)}
      </Figure>
      <Figure label="Refused" value={formatFigure(totals.rejected)}>
        {before(previous?.rejected)}
      </Figure>
      <Figure label="Refusal rate" value={formatPercent(refusalRate(totals))}>
        {hadCalls ? (
          <RateChange now={refusalRate(totals)} before={refusalRate(previous)} />
        ) : (
          previous && 'No calls in the period before'
        )}
      </Figure>
      {(meters.length > 0 ? meters : ['permits']).map((meter) => (
        <Figure
          key={meter}
          label={`Cost in ${unitOf(meter)}`}
          value={formatAmountFigure(totals.cost[meter] ?? 0, meter)}
        >
          {before(previous?.cost[meter], meter)}
        </Figure>
      ))}
      {totals.unpriced && (
        <Figure label="Unpriced charges" value={formatFigure(totals.unpriced)}>
          A price list lacked a rate
        </Figure>
      )}
    </div>
  );
}
