import type { BucketLimit } from '@weir/contracts';
import { Droplets } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  currencyOf,
  describeAmount,
  formatAmount,
  formatAmountFigure,
  parseAmount,
  toAmountInput,
} from '../format/amount.format';
import { formatNumber } from '../format/number.format';
import { formatDuration } from '../format/time.format';
import { parseDrafts } from '../limits/draft.parser';
import type { LimitDraft } from '../limits/limit.draft';
import { describeUnit } from '../limits/rate';
import { type Binding, Button, Card, Empty, Select } from '../ui';
import { useSandboxBucket } from './sandbox-bucket.hook';

/** Round numbers from 0.1 to 800 billion, closer together at the low end. */
const STOPS = [-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11].flatMap((power) =>
  (power < 1 ? [1, 2, 3, 4, 5, 6, 8] : [1, 1.5, 2, 3, 4, 5, 6, 8]).map((step) =>
    Number(`${step}e${power}`),
  ),
);

function Slider({
  label,
  meter,
  unit,
  min,
  value,
  onChange,
}: Omit<Binding<string>, 'name'> & {
  label: string;
  meter: string;
  unit: string;
  min: number;
}): ReactNode {
  const amount = parseAmount(value, meter);
  const [top] = useState(Math.max(1000, amount * 20));
  const stops = STOPS.filter((stop) => stop >= min && stop <= top);
  const text = `${formatAmount(amount, meter)} ${unit}`.trim();
  return (
    <label className="block text-[13px]">
      <span className="flex justify-between gap-2">
        <span className="text-muted">{label}</span>
        <span className="font-medium tabular-nums">{text}</span>
      </span>
      <input
        type="range"
        aria-label={label}
        aria-valuetext={text}
        className="mt-1 w-full accent-accent"
        max={stops.length - 1}
        value={Math.max(
          0,
          stops.findLastIndex((stop) => stop <= amount),
        )}
        onChange={(event) => onChange(toAmountInput(stops[Number(event.target.value)]!, meter))}
      />
    </label>
  );
}

function Sandbox({ limit }: { limit: BucketLimit }): ReactNode {
  const { level, allowed, refused, recent, send } = useSandboxBucket(limit);
  const { capacity, refill, intervalMs, meter } = limit;
  // Calls are made large enough for a few clicks to empty a large bucket.
  const cost = 10 ** Math.max(0, Math.ceil(Math.log10(capacity)) - 2);
  const fillMs = ((capacity - level) * intervalMs) / refill;
  return (
    <div className="flex gap-4">
      <div
        role="meter"
        aria-label="Permits in the bucket"
        aria-valuenow={Math.floor(level)}
        aria-valuemax={capacity}
        className="flex h-40 w-24 shrink-0 items-end overflow-clip rounded-t-sm rounded-b-3xl border-2 border-t-0 border-edge bg-page p-1"
      >
        <div className="flex h-full w-full items-end overflow-clip rounded-b-[18px]">
          <div
            className="w-full bg-linear-to-b from-water/55 to-water transition-[height] duration-100 ease-linear"
            style={{ height: `${(level / capacity) * 100}%` }}
          />
        </div>
      </div>
      <div className="flex min-w-0 flex-1 flex-col justify-between gap-2">
        <div className="tabular-nums">
          <p className="text-2xl font-semibold tracking-tight">
            {formatAmountFigure(Math.floor(level), meter)}
          </p>
          <p className="text-xs text-muted">
            {fillMs > 0 ? `Full in ${formatDuration(fillMs)}` : 'Full'}
          </p>
        </div>
        <div>
          <div aria-hidden className="flex h-4 items-end gap-0.5 overflow-clip">
            {recent.map((ok, index) => (
              <span
                key={index}
                className={`w-0.75 shrink-0 rounded-full ${ok ? 'h-2 bg-allowed' : 'h-4 bg-amber'}`}
              />
            ))}
          </div>
          <p role="status" className="mt-1 text-xs text-muted">
            {formatNumber(allowed)} allowed, {formatNumber(refused)} refused
            {cost > 1 && `, at ${describeAmount(cost, meter)} a call`}
          </p>
        </div>
        <div className="flex gap-2">
          <Button onClick={() => send(1, cost)}>Send 1</Button>
          <Button onClick={() => send(10, cost)}>Send 10</Button>
        </div>
      </div>
    </div>
  );
}

export function LiveBucketCard({ value: drafts, onChange }: Binding<LimitDraft[]>): ReactNode {
  const [chosenId, setChosenId] = useState('');
  const buckets = drafts.filter(({ kind }) => kind === 'bucket');
  const draft = buckets.find(({ id }) => String(id) === chosenId) ?? buckets[0];
  const limit = draft && parseDrafts([draft]).limits?.[0];
  const edit = (change: Partial<LimitDraft>): void =>
    onChange(drafts.map((other) => (other === draft ? { ...other, ...change } : other)));

  return (
    <Card
      title="Live bucket"
      actions={
        buckets.length > 1 && (
          <Select
            aria-label="Which bucket"
            value={String(draft?.id)}
            options={buckets.map(({ id, name }) => [String(id), name])}
            onChange={setChosenId}
          />
        )
      }
    >
      {draft && limit?.kind === 'bucket' ? (
        <div key={draft.id} className="space-y-3 p-4">
          <Sandbox limit={limit} />
          <Slider
            label="Burst size"
            meter={limit.meter}
            unit={currencyOf(limit.meter) ? '' : limit.meter}
            min={1}
            value={draft.size}
            onChange={(size) => edit({ size })}
          />
          <Slider
            label="Rate"
            meter={limit.meter}
            unit={describeUnit(Number(draft.perMs))}
            min={draft.perMs === '1000' ? 0.1 : 1}
            value={draft.rate}
            onChange={(rate) => edit({ rate })}
          />
          <p className="text-xs text-muted">These calls stay in your browser.</p>
        </div>
      ) : (
        <Empty icon={Droplets} title="No bucket to show">
          {draft
            ? parseDrafts([draft]).errors[0]?.message
            : 'Add a rate limit to watch it drain and refill.'}
        </Empty>
      )}
    </Card>
  );
}
