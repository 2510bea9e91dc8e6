import type { ReactNode } from 'react';
import { AmountField } from '../format/amount.field';
import { figuresMeterOf } from '../format/amount.format';
import { SelectField } from '../ui';
import { type FiguresDraft, type LimitDraft, NO_CEILING, SIZE_FIELDS } from './limit.draft';
import { describeUnit, RATE_UNITS } from './rate';

const SIZE_LABELS = { bucket: 'Capacity', budget: 'Amount', concurrency: 'At once' };

interface FiguresProps {
  limit: LimitDraft;
  /** The limit's own, or those of one of its overrides. */
  figures: FiguresDraft;
  path: string;
  onChange: (change: Partial<FiguresDraft>) => void;
}

export function FiguresFields({ limit, figures, path, onChange }: FiguresProps): ReactNode {
  const { kind } = limit;
  const shared = {
    meter: figuresMeterOf(limit).trim(),
    required: figures === limit || kind !== 'bucket',
  };
  const units = [...new Set([...RATE_UNITS.keys(), Number(figures.perMs)])];
  return (
    <>
      <AmountField
        {...shared}
        label={SIZE_LABELS[kind]}
        {...(kind === 'budget' &&
          figures === limit && { hint: `Or ${NO_CEILING}.`, inputMode: 'text' })}
        name={`${path}.${SIZE_FIELDS[kind]}`}
        value={figures.size}
        onChange={(size) => onChange({ size })}
      />
      {kind === 'bucket' && (
        <>
          <AmountField
            {...shared}
            label="Refill"
            inputMode="decimal"
            name={`${path}.refill`}
            value={figures.rate}
            onChange={(rate) => onChange({ rate })}
          />
          <SelectField
            label="Unit"
            options={units.map((ms) => [String(ms), describeUnit(ms)])}
            name={`${path}.perMs`}
            value={figures.perMs}
            onChange={(perMs) => onChange({ perMs })}
          />
        </>
      )}
    </>
  );
}
