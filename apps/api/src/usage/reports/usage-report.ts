import type { Usage } from '@weir/contracts';
import type { GroupBy, GroupRow } from './groups.query';
import type { Series } from './series.query';
import { type Tally, tallyOf } from './tally';

export interface UsageReport
  extends Series, Pick<Usage, 'from' | 'to' | 'completeThrough' | 'interval' | 'timeZone'> {
  grouped?: { by: GroupBy; rows: GroupRow[] };
}

export function tallyOfGroup({ cells }: GroupRow, by: GroupBy): Tally {
  return tallyOf(cells, by === 'limit' || by === 'code');
}
