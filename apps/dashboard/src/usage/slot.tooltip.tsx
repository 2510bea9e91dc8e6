import type { Usage } from '@weir/contracts';
import type { ReactNode } from 'react';
import { formatNumber } from '../format/number.format';
import { formatTime } from '../format/time.format';
import { CodeLabel } from './outcomes';
import { describeSlot, type Slot } from './slots';

export function SlotTooltip({ slot, usage }: { slot: Slot | undefined; usage: Usage }): ReactNode {
  if (!slot) return null;
  return (
    <div className="max-w-72 min-w-44 space-y-1 popup p-2.5! text-xs">
      <p className="font-medium">
        {describeSlot(slot.start, usage)}
        {slot.unfinished && <span className="font-normal text-muted"> · so far</span>}
      </p>
      {Object.entries({ ok: slot.allowed, ...slot.rejectedBy }).map(([code, count]) => (
        <p key={code} className="flex justify-between gap-4">
          <CodeLabel code={code} />
          <span className="tabular-nums">{formatNumber(count)}</span>
        </p>
      ))}
      {slot.edits.slice(0, 5).map(({ at, summary }, index) => (
        <p key={index} className="border-t pt-1 text-muted">
          {formatTime(at, 'time', usage.timeZone)} {summary}
        </p>
      ))}
    </div>
  );
}
