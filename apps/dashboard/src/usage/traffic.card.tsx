import type { Usage, UsageQuery } from '@weir/contracts';
import { Diamond } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { labelsIn } from '../filters/label.filter';
import type { TimeRange } from '../filters/time-range';
import type { View } from '../filters/view.hook';
import { countOf, formatNumber } from '../format/number.format';
import { DAY_MS, formatTime } from '../format/time.format';
import { Card, Loaded, useNow } from '../ui';
import { HeadlineFigures } from './headline.figures';
import { LabelNotes } from './label.notes';
import { countOutcome, OutcomeLabel, OUTCOMES } from './outcomes';
import { type Edit, type Slot, slotsOf } from './slots';
import { TrafficChart } from './traffic.chart';
import { useTraffic, widenedTimes } from './traffic.hook';

/** A report this far behind is waiting for a store. */
const LATE_MS = 60_000;

function periodBefore({ filter }: TimeRange, usage: Usage): Partial<UsageQuery> | null {
  if (filter.period) return filter.period === 'current' ? { period: 'previous' } : null;
  const startMs = Date.parse(usage.from);
  const spanMs = Date.parse(usage.to) - startMs;
  const from = new Date(Math.max(0, startMs - spanMs)).toISOString();
  return { from, to: usage.from, interval: spanMs > 90 * DAY_MS ? 'month' : 'day' };
}

function Legend({ usage, slots }: { usage: Usage; slots: Slot[] }): ReactNode {
  const { totals } = usage;
  const shown = OUTCOMES.filter(
    (outcome) => outcome.id === 'ok' || countOutcome(totals, outcome) > 0,
  );
  return (
    <div className="flex flex-wrap justify-between gap-x-6 gap-y-1.5 px-4 pb-3 text-xs text-muted">
      <ul
        aria-label="Legend"
        className="flex flex-wrap gap-x-4 gap-y-1.5 *:flex *:items-center *:gap-1.5"
      >
        {shown.map((outcome) => (
          <li key={outcome.id}>
            <OutcomeLabel outcome={outcome} />
            <span className="font-medium text-ink tabular-nums">
              {formatNumber(countOutcome(totals, outcome))}
            </span>
          </li>
        ))}
        {slots.some(({ edits }) => edits.length > 0) && (
          <li>
            <Diamond className="size-2.5 fill-ink text-ink" /> Edited
          </li>
        )}
        {slots.some(({ unfinished }) => unfinished) && (
          <li>
            <span className="size-2.5 border border-dashed border-muted" /> Unfinished
          </li>
        )}
        {!!totals.shadowRejected && (
          <li>{countOf(totals.shadowRejected, 'call')} over a shadow limit</li>
        )}
        {!!totals.expired && <li>{countOf(totals.expired, 'reservation')} expired unsettled</li>}
        {!!totals.degraded && (
          <li className="text-warn">
            {countOf(totals.degraded, 'call')} decided while Redis was away
          </li>
        )}
      </ul>
      <p>
        By {usage.interval}, {usage.timeZone} · Drag to zoom
      </p>
    </div>
  );
}

function Traffic({ usage, edits, view }: { usage: Usage; edits: Edit[]; view: View }): ReactNode {
  const { range } = view;
  const isFiltered = Object.keys(labelsIn(view.subject)).length > 0;
  const slots = slotsOf(usage, edits, !range.filter.to && !range.filter.period);
  const late =
    Math.min(useNow(), Date.parse(usage.to)) - Date.parse(usage.completeThrough) > LATE_MS;
  return (
    <>
      <div className="relative p-2 pt-3">
        <TrafficChart usage={usage} slots={slots} zoneParameter={view.zoneParameter} />
        {usage.totals.allowed + usage.totals.rejected === 0 && (
          <p className="pointer-events-none absolute inset-x-6 top-20 mx-auto w-fit rounded-lg bg-surface px-4 py-2 text-center text-[13px] text-muted">
            <span className="block text-sm font-medium text-ink">No traffic in this range</span>
            {isFiltered ? (
              'Take off a label'
            ) : (
              <>
                Send a call to <code>/v1/check</code>
              </>
            )}
            , or choose a longer range.
          </p>
        )}
      </div>
      <Legend usage={usage} slots={slots} />
      {late && (
        <p className="bg-warn-wash px-4 py-2 text-xs text-warn">
          The latest calls are not counted yet. They will appear here once they are recorded.
        </p>
      )}
    </>
  );
}

function WidenedNote({ usage, range }: { usage: Usage; range: TimeRange }): ReactNode {
  const times = widenedTimes(range, usage);
  if (!times) return null;
  const [from, to] = [times.from, times.to].map((at) => formatTime(at, 'dayTime', usage.timeZone));
  return (
    <p className="bg-warn-wash px-4 py-2 text-xs text-warn">
      The range was widened to {range.rolling ? `start at ${from}` : `${from} – ${to}`}.{' '}
      {times === range.widened
        ? 'Labels are counted by the quarter-hour.'
        : 'Usage is kept by the minute for 48 hours, by the quarter-hour for 35 days, and then by the day.'}
    </p>
  );
}

interface TrafficCardProps {
  view: View;
  edits?: Edit[];
  title?: string;
  actions?: ReactNode;
}

export function TrafficCard({ view, edits = [], ...card }: TrafficCardProps): ReactNode {
  const { subject, range } = view;
  const usage = useTraffic(view);
  const before = usage.data ? periodBefore(range, usage.data) : null;
  const previous = useRead('getUsage', before && { query: { ...subject, ...before } }, {
    rolling: range.rolling,
    refreshMs: false,
  });
  return (
    <Card {...card}>
      <Loaded query={usage} rows={9}>
        {(data) => (
          <>
            <WidenedNote usage={data} range={range} />
            <LabelNotes subject={subject} usage={data} />
            <HeadlineFigures totals={data.totals} previous={previous.data?.totals} />
            <Traffic usage={data} edits={edits} view={view} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
