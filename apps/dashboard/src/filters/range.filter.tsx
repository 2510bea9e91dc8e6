import { CalendarRange } from 'lucide-react';
import type { ReactNode } from 'react';
import { invalidInput } from '../api/api.error';
import { DAY_MS, formatTime, MINUTE_MS } from '../format/time.format';
import { fromTimeInput, toTimeInput } from '../format/time.input';
import { Button, FormDialog, Select, TextField, useDialogs, useFields, useNow } from '../ui';
import { useTraffic, widenedTimes } from '../usage/traffic.hook';
import { useUrlState } from './url-state';
import { TENANTS_ZONE, type View } from './view.hook';

function CustomRangeDialog({ view }: { view: View }): ReactNode {
  const { timeZone } = view;
  const { filter } = view.range;
  const [, update] = useUrlState();
  const now = useNow();
  const [values, bind] = useFields(
    {
      from: toTimeInput(filter.from ?? now - DAY_MS, timeZone),
      to: toTimeInput(filter.to ?? now + MINUTE_MS, timeZone),
    },
    { disposable: true },
  );

  async function apply(): Promise<void> {
    const [from, to] = [fromTimeInput(values.from, timeZone), fromTimeInput(values.to, timeZone)];
    if (from >= to) throw invalidInput([{ path: 'to', message: 'Must be after the start' }]);
    update({ range: '', from, to, timeZone: view.zoneParameter });
  }

  return (
    <FormDialog
      title="Choose a range"
      description={`Times are in ${timeZone}.`}
      submitLabel="Apply"
      run={apply}
    >
      <TextField label="From" type="datetime-local" required {...bind('from')} />
      <TextField label="Until" type="datetime-local" required {...bind('to')} />
    </FormDialog>
  );
}

/** Its label gives the times that the page's figures cover. */
export function RangeFilter({ view }: { view: View }): ReactNode {
  const { range, ranges, timeZone } = view;
  const [state, update] = useUrlState();
  const { open } = useDialogs();
  const thisYear = new Date(useNow()).getFullYear();
  const describe = (time: string): string =>
    formatTime(time, new Date(time).getFullYear() === thisYear ? 'dayTime' : 'dateTime', timeZone);
  const usage = useTraffic(view.isLog ? null : view).data;
  const { from, to } = (usage && widenedTimes(range, usage)) ?? range.filter;
  const options = ranges.map(([name, label]): [string, string] =>
    name === range.name && range.widened
      ? [name, `Since ${formatTime(range.widened.from, 'time', timeZone)}`]
      : [name, label],
  );
  if (range.name === 'custom') options.unshift(['custom', `${describe(from!)} – ${describe(to!)}`]);
  // The tenant's zone came with the exact times, and goes with them.
  const chosenZone = state.timeZone === TENANTS_ZONE ? '' : state.timeZone;
  return (
    <div className="flex max-w-full gap-2 max-sm:grow">
      <Select
        aria-label="Time range"
        value={range.name}
        options={options}
        onChange={(name) => update({ range: name, from: '', to: '', timeZone: chosenZone })}
      />
      <Button
        icon={CalendarRange}
        aria-label="Choose a range"
        title="Choose a range"
        onClick={() => open(<CustomRangeDialog view={view} />)}
      />
    </div>
  );
}
