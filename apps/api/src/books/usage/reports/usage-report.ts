import type { Usage } from '@weir/contracts';
import type { Groups } from './groups.query';
import type { Totals } from './totals';

export interface UsageReport {
  /** What the answer says of itself. */
  heading: Omit<Usage, 'totals' | 'series' | 'groups'>;
  /** The meters with a cost, sorted. */
  meters: string[];
  totals: Totals;
  startsMs: number[];
  totalsOfSlot(slot: number): Totals;
  groups?: Groups;
}
