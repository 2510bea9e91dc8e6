import type { BudgetOutlook } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { isSame } from '../edits/merge';
import { labelParameters } from '../filters/label.filter';
import { formatRoundedAmount } from '../format/amount.format';
import { DAY_MS, formatTime, MINUTE_MS, type TimeStyle } from '../format/time.format';
import { shareOf, Stacked, useNow } from '../ui';

/** A refusal this recent counts as going on, and an end this near as reached. */
const NEAR_MS = 5 * MINUTE_MS;

/** A budget refuses before it is spent, once calls cost more than it has left. */
function useIsRefusing(budget: BudgetOutlook, nowMs: number): boolean {
  const { owner, ownerId, limitName, labels, used, quota } = budget;
  const share = shareOf(used, quota);
  const from = new Date(nowMs - (nowMs % MINUTE_MS) - NEAR_MS).toISOString();
  const query = {
    [owner === 'key' ? 'keyId' : 'tenantId']: ownerId,
    limit: `${owner}.${limitName}`,
    shadow: false,
    from,
    ...labelParameters(labels),
  };
  const asks = share >= 0.5 && share < 1;
  const options = { rolling: 'near', refreshMs: 10_000 };
  const counts = useRead('listRefusals', asks && !labels ? { query } : null, options);
  // Only the log has every label, to the minute.
  const log = useRead('listRefusedCalls', asks && labels ? { query } : null, options);
  return (
    !!counts.data?.items.length ||
    !!log.data?.items.some(({ limit }) => isSame(limit?.labels, labels))
  );
}

export function Outlook({
  budget,
  timeZone,
}: {
  budget: BudgetOutlook;
  timeZone: string;
}): ReactNode {
  const { used, quota, meter, chainRemaining, overflowTo, runsOutAt, resetsAt } = budget;
  const now = useNow();
  const refusing = useIsRefusing(budget, now);

  function when(time: string): string {
    const aheadMs = Date.parse(time) - now;
    const shown = (style: TimeStyle): string => formatTime(time, style, timeZone);
    if (shown('date') === formatTime(now, 'date', timeZone)) return `at ${shown('time')}`;
    if (aheadMs < 2 * DAY_MS) return shown('dayTime');
    return shown(aheadMs < 300 * DAY_MS ? 'day' : 'date');
  }

  function verdict(): ReactNode {
    const left = `${formatRoundedAmount(quota - used, meter)} left`;
    if (used >= quota && chainRemaining === null) {
      return <span className="font-normal">Spent; its chain has no ceiling</span>;
    }
    if (used >= quota && chainRemaining) {
      return (
        <span className="font-normal">
          Spent; its chain has {formatRoundedAmount(chainRemaining, meter)}
        </span>
      );
    }
    if (used >= quota) return <span className="text-danger">Spent</span>;
    if (refusing) return <span className="text-danger">Refusing calls, with {left}</span>;
    if (!runsOutAt) return <span className="font-normal">Will last</span>;
    if (overflowTo && (chainRemaining === null || chainRemaining! > quota - used)) {
      return <span className="font-normal">Overflows {when(runsOutAt)}</span>;
    }
    const near = Date.parse(runsOutAt) - now < NEAR_MS;
    return (
      <span className="text-warn">{near ? `Only ${left}` : `Runs out ${when(runsOutAt)}`}</span>
    );
  }

  return (
    <Stacked below={resetsAt ? `Resets ${when(resetsAt)}` : 'Never resets'}>{verdict()}</Stacked>
  );
}
