import type { Usage } from '@weir/contracts';
import { type ReactNode, useId } from 'react';
import { Bar, BarChart, ReferenceArea, ReferenceLine, Tooltip, YAxis } from 'recharts';
import { useUrlState } from '../filters/url-state';
import { formatCompact } from '../format/number.format';
import { countOutcome, OUTCOMES } from './outcomes';
import { useSlotDrag } from './slot-drag.hook';
import { AXIS, SlotBackdrop } from './slot.backdrop';
import { SlotTooltip } from './slot.tooltip';
import type { Slot } from './slots';

const INSET = { left: 44, right: 8 };

function EditMarker({ viewBox }: { viewBox?: { x: number; y: number } }): ReactNode {
  return (
    viewBox && (
      <path d={`M${viewBox.x} ${viewBox.y - 9}l4.5 4.5-4.5 4.5-4.5-4.5z`} fill="var(--color-ink)" />
    )
  );
}

interface TrafficChartProps {
  usage: Usage;
  slots: Slot[];
  /** The view's, so that zooming leaves the zone as it is. */
  zoneParameter: string;
}

/** Calls as stacked bars. Dragging across them makes that the page's range. */
export function TrafficChart({ usage, slots, zoneParameter }: TrafficChartProps): ReactNode {
  const patternId = useId();
  const [, update] = useUrlState();
  const { first, last, handlers } = useSlotDrag(slots, INSET, zoom);
  const unfinished = slots.find((slot) => slot.unfinished);

  function zoom(from: string, to: string): void {
    update({ range: '', from, to, timeZone: zoneParameter });
  }

  return (
    <div {...handlers} className="touch-pan-y touch-pinch-zoom">
      <BarChart
        responsive
        aria-label="Allowed and refused calls over time"
        className="h-56 w-full select-none"
        data={slots}
        barCategoryGap="14%"
        maxBarSize={56}
        margin={{ top: 12, right: INSET.right, bottom: 0, left: 0 }}
      >
        <SlotBackdrop usage={usage} layers={OUTCOMES} patternId={patternId} />
        <YAxis
          {...AXIS}
          axisLine={false}
          width={INSET.left}
          allowDecimals={false}
          tickFormatter={formatCompact}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ fill: 'var(--color-wash)' }}
          content={({ label }) => (
            <SlotTooltip usage={usage} slot={slots.find(({ start }) => start === label)} />
          )}
        />
        {unfinished && (
          <ReferenceArea
            x1={unfinished.start}
            x2={unfinished.start}
            fill="none"
            stroke="var(--color-muted)"
            strokeOpacity={0.6}
            strokeDasharray="2 3"
          />
        )}
        {OUTCOMES.map((outcome) => (
          <Bar
            key={outcome.id}
            className={`outcome-${outcome.id}`}
            name={outcome.label}
            stackId="calls"
            dataKey={(slot: Slot) => countOutcome(slot, outcome)}
            fill={`url(#${patternId}${outcome.id})`}
            isAnimationActive={false}
          />
        ))}
        {slots
          .filter(({ edits }) => edits.length > 0)
          .map(({ start }) => (
            <ReferenceLine
              key={start}
              x={start}
              stroke="var(--color-ink)"
              strokeOpacity={0.6}
              label={<EditMarker />}
            />
          ))}
        {first && last && (
          <ReferenceArea
            x1={first.start}
            x2={last.start}
            fill="var(--color-water)"
            fillOpacity={0.18}
          />
        )}
      </BarChart>
    </div>
  );
}
