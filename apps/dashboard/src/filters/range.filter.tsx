import { CalendarRange } from 'lucide-react';
import type { ReactNode } from 'react';
import { invalidInput } from '../api/api.error';
import { browserTimeZone, DAY_MS, formatTime, toLocalInput } from '../format/time.format';
import { Button, FormDialog, Select, TextField, useDialogs, useFields, useNow } from '../ui';
import { BILLING_RANGES, RECENT_RANGES, type TimeRange } from './time-range';
import { useUrlState } from './url-state';

function CustomRangeDialog({ range: { filter } }: { range: TimeRange }): ReactNode {
  const [, update] = useUrlState();
  const now = useNow();
  const [values, bind] = useFields({
    from: toLocalInput(filter.from ?? now - DAY_MS),
    to: toLocalInput(filter.to ?? now),
  });

  async function apply(): Promise<void> {
    const [from, to] = [new Date(values.from), new Date(values.to)];
    if (from >= to) throw invalidInput([{ path: 'to', message: 'Must be after the start' }]);
    update({ range: '', from: from.toISOString(), to: to.toISOString() });
  }

  return (
    <FormDialog
      title="Choose a range"
      description={`Times are in ${browserTimeZone()}.`}
      submitLabel="Apply"
      run={apply}
    >
      <TextField label="From" type="datetime-local" required {...bind('from')} />
      <TextField label="Until" type="datetime-local" required {...bind('to')} />
    </FormDialog>
  );
}

interface RangeFilterProps {
  range: TimeRange;
  options?: readonly (readonly [string, string])[];
}

export function RangeFilter({
  range,
  options = [...RECENT_RANGES, ...BILLING_RANGES],
}: RangeFilterProps): ReactNode {
  const [, update] = useUrlState();
  const { open } = useDialogs();
  const { from, to } = range.filter;
  const custom = from && to && `${formatTime(from, 'dayTime')} – ${formatTime(to, 'dayTime')}`;
  return (
    <div className="flex gap-2 max-sm:grow">
      <Select
        aria-label="Time range"
        value={range.name}
        options={custom ? [['custom', custom], ...options] : options}
        onChange={(name) => update({ range: name, from: '', to: '' })}
      />
      <Button
        icon={CalendarRange}
        aria-label="Choose a range"
        title="Choose a range"
        onClick={() => open(<CustomRangeDialog range={range} />)}
      />
    </div>
  );
}
