import { type Labels, labelsSchema, type Price, type Pricer, valueMatching } from '@weir/contracts';
import type { ReactNode } from 'react';
import { describeAmount } from '../format/amount.format';
import { LabelChips } from '../format/label.chips';
import { type LabelRow, readLabels, rowsOfLabels } from '../format/label.rows';
import { LabelRowsField } from '../format/label.rows.field';
import { formatNumber, parseNumber } from '../format/number.format';
import { fromTimeInput } from '../format/time.input';
import { Card, TextField, useFields, useNow } from '../ui';
import { patternsOf } from './price.format';

interface Sample {
  labels: LabelRow[];
  cost: LabelRow[];
  at: string;
}

function sampleFor(price: Price | undefined): Sample {
  const meters = Object.keys(price?.rates ?? {}).filter((meter) => meter !== 'permits');
  const labels = Object.entries(price?.when ?? {}).map(([name, [first]]) => [
    name,
    valueMatching(name, first!),
  ]);
  return {
    labels: rowsOfLabels(Object.fromEntries(labels) as Labels),
    cost: meters.map((name) => ({ name, value: '1,000' })),
    at: '',
  };
}

function Outcome({ pricer, sample }: { pricer: Pricer; sample: Sample }): ReactNode {
  const now = useNow();
  const faults: string[] = [];
  const fail = (message: string): void => void faults.push(message);
  const labels = labelsSchema.safeParse(readLabels(sample.labels, fail) ?? {});
  if (labels.error) fail(labels.error.issues[0]!.message);
  const named = Object.entries(readLabels(sample.cost, fail, 'meter') ?? {}).map(
    ([meter, text]) => [meter, parseNumber(text)] as const,
  );
  for (const [meter, amount] of named) {
    if (!Number.isSafeInteger(amount) || amount < 0) fail(`Enter a whole number of ${meter}`);
  }
  if (faults.length > 0) return `${faults[0]}.`;
  if (pricer.isGivenIn(named.map(([meter]) => meter))) {
    return `A call that names ${pricer.meter} itself is not priced.`;
  }

  const atMs = sample.at ? Date.parse(fromTimeInput(sample.at)) : now;
  const { row, amount, unpriced } = pricer.quote(
    new Map([['permits', 1], ...named]),
    labels.data,
    atMs,
  );
  if (unpriced.length > 0) {
    return (
      <p className="text-danger">
        Unpriced:{' '}
        {row === undefined
          ? 'no price matches'
          : `price ${formatNumber(row + 1)} has no rate for ${unpriced.join(', ')}`}
        . A check would be refused.
      </p>
    );
  }
  if (amount === undefined) return 'It uses nothing that this list prices.';
  return (
    <>
      <p className="text-2xl font-semibold tracking-tight text-ink tabular-nums">
        {describeAmount(amount, pricer.meter)}
      </p>
      <p className="flex flex-wrap items-center gap-1.5">
        By price {formatNumber(row! + 1)} <LabelChips labels={patternsOf(pricer.prices[row!]!)} />
      </p>
    </>
  );
}

/** Prices in the browser with the code that prices real calls. */
export function SampleCallCard({ pricer }: { pricer: Pricer }): ReactNode {
  const [sample, bind] = useFields(sampleFor(pricer.prices[0]), { disposable: true });
  return (
    <Card title="Sample call" description="What a call would cost. Nothing is charged.">
      <div className="space-y-3 p-4">
        <LabelRowsField
          label="Labels"
          example={{ name: 'model', value: 'small-1' }}
          {...bind('labels')}
        />
        <LabelRowsField
          label="Uses"
          example={{ name: 'inputTokens', value: '1,000' }}
          wording={{ noun: 'Meter', link: '×' }}
          {...bind('cost')}
        />
        <TextField label="At" hint="Empty means now." type="datetime-local" {...bind('at')} />
      </div>
      <div role="status" className="border-t bg-page p-4 text-[13px] text-muted">
        <Outcome pricer={pricer} sample={sample} />
      </div>
    </Card>
  );
}
