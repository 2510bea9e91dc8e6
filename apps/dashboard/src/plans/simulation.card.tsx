import { useMutation } from '@tanstack/react-query';
import { type Decision, labelOf, type Labels, MAX_SIMULATED_CALLS } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { AmountField, readAmount } from '../format/amount.field';
import { currencyOf } from '../format/amount.format';
import { countOf, formatNumber } from '../format/number.format';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../format/time.format';
import { readDrafts } from '../limits/draft.parser';
import { type LimitDraft, perNamesOf } from '../limits/limit.draft';
import { Button, Card, ErrorNotice, Form, SelectField, TextField, useFields } from '../ui';
import { CodeLabel } from '../usage/outcomes';

const SPANS = Object.entries({
  'A second': SECOND_MS,
  'A minute': MINUTE_MS,
  'An hour': HOUR_MS,
  'A day': DAY_MS,
}).map(([label, spanMs]) => [String(spanMs), label] as const);

function Outcomes({ decisions }: { decisions: Decision[] }): ReactNode {
  const counts = new Map<string, number>();
  for (const { code } of decisions) counts.set(code, (counts.get(code) ?? 0) + 1);
  const firstRefused = decisions.findIndex(({ allowed }) => !allowed);
  return (
    <div role="status" className="space-y-1 text-[13px]">
      {[...counts].map(([code, count]) => (
        <p key={code} className="flex justify-between">
          <CodeLabel code={code} />{' '}
          <span className="font-medium tabular-nums">{formatNumber(count)}</span>
        </p>
      ))}
      {firstRefused >= 0 && (
        <p className="text-xs text-muted">
          The first refusal comes after {countOf(firstRefused, 'call')}.
        </p>
      )}
    </div>
  );
}

function labelNamesOf(draft: LimitDraft): string[] {
  const conditions = [...draft.when, ...draft.unless].map(({ name }) => name.trim());
  return [...perNamesOf(draft), ...conditions].filter(Boolean);
}

/** Calls take each label's values in turn, so that every combination comes up. */
function labelsOfCall(index: number, typed: [name: string, values: string][]): Labels {
  let turn = index;
  return Object.fromEntries(
    typed.map(([name, text]) => {
      const values = text.split(',');
      const value = values[turn % values.length]!.trim();
      turn = Math.floor(turn / values.length);
      return [name, value];
    }),
  );
}

/** Runs evenly spaced calls through the real engine against all the limits in the form. */
export function SimulationCard({ drafts }: { drafts: LimitDraft[] }): ReactNode {
  const [values, bind] = useFields(
    { calls: '200', spanMs: String(MINUTE_MS) },
    { disposable: true },
  );
  const [costs, bindCost] = useFields<Record<string, string>>({}, { disposable: true });
  const meters = [...new Set(drafts.map(({ meter }) => meter.trim()))].filter(
    (meter) => meter && meter !== 'permits',
  );
  const [labels, bindLabel] = useFields<Record<string, string>>({}, { disposable: true });
  const typed = [...new Set(drafts.flatMap(labelNamesOf))].map((name): [string, string] => [
    name,
    labelOf(labels, name) ?? '',
  ]);
  const scenario = JSON.stringify([drafts, values, costs, typed]);

  const simulation = useMutation({
    async mutationFn() {
      const count = readAmount(values.calls, 'permits', 'calls');
      const cost = Object.fromEntries(
        meters.map((meter) => [meter, readAmount(costs[meter] ?? '1', meter, `cost.${meter}`)]),
      );
      const calls = Array.from({ length: count }, (_, index) => ({
        atMs: Math.floor((index * Number(values.spanMs)) / count),
        cost,
        ...(typed.length > 0 && { labels: labelsOfCall(index, typed) }),
      }));
      return {
        scenario,
        ...(await call('simulate', { body: { limits: readDrafts(drafts), calls } })),
      };
    },
  });

  return (
    <Card title="Simulate steady traffic">
      <div className="p-4">
        <Form error={null} onSubmit={simulation.mutate}>
          <div className="grid grid-cols-2 gap-3">
            <TextField
              label="Calls"
              type="number"
              min={1}
              max={MAX_SIMULATED_CALLS}
              required
              {...bind('calls')}
            />
            <SelectField label="Spread over" options={SPANS} {...bind('spanMs')} />
            {meters.map((meter) => (
              <AmountField
                key={meter}
                meter={meter}
                label={currencyOf(meter) ? 'Cost' : `Cost in ${meter}`}
                required
                {...bindCost(meter)}
                value={costs[meter] ?? '1'}
              />
            ))}
          </div>
          {typed.map(([name, text], index) => (
            <TextField
              key={name}
              label={`Label ${name}`}
              hint={
                index === typed.length - 1 && 'Values with commas between. Calls take them in turn.'
              }
              {...bindLabel(name)}
              value={text}
            />
          ))}
          <Button type="submit" disabled={simulation.isPending}>
            Simulate
          </Button>
          <ErrorNotice error={simulation.error} />
          {simulation.data?.scenario === scenario && (
            <Outcomes decisions={simulation.data.decisions} />
          )}
        </Form>
      </div>
    </Card>
  );
}
