import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Binding, Button, type Labelled, useFieldError } from '../ui';
import type { LabelRow } from './label.rows';

const LABELS = { noun: 'Label', link: 'is' };

interface LabelRowsProps extends Labelled, Binding<LabelRow[]> {
  /** Placeholders. */
  example: LabelRow;
  /** For pairs of something else: what one is called, and the word between its halves. */
  wording?: { noun: string; link: string };
}

/** Pairs of a label's name and a value. With none, it is one line. */
export function LabelRowsField({
  label,
  hint,
  example,
  wording = LABELS,
  name,
  value: rows,
  onChange,
}: LabelRowsProps): ReactNode {
  const error = useFieldError(name);
  const columns =
    wording === LABELS ? 'grid-cols-[1fr_auto_2fr_auto]' : 'grid-cols-[3fr_auto_2fr_auto]';
  const note = error ?? (rows.length > 0 && hint);
  const input = (index: number, part: keyof LabelRow): ReactNode => (
    <input
      aria-label={`${label}: ${part} ${index + 1}`}
      aria-invalid={!!error}
      autoComplete="off"
      className="control"
      placeholder={example[part]}
      value={rows[index]![part]}
      onChange={({ target }) =>
        onChange(rows.with(index, { ...rows[index]!, [part]: target.value }))
      }
    />
  );
  return (
    <div role="group" aria-label={label} className="space-y-1.5">
      <div className="flex items-center gap-2">
        <p className="text-[13px] font-medium">{label}</p>
        <Button
          variant="quiet"
          icon={Plus}
          aria-label={`${label}: add a ${wording.noun.toLowerCase()}`}
          onClick={() => onChange([...rows, { name: '', value: '' }])}
        >
          {wording.noun}
        </Button>
      </div>
      {rows.map((_, index) => (
        <div key={index} className={`grid items-center gap-2 ${columns}`}>
          {input(index, 'name')}
          <span className="text-[13px] text-muted">{wording.link}</span>
          {input(index, 'value')}
          <Button
            variant="quiet"
            icon={X}
            aria-label={`${label}: remove ${index + 1}`}
            onClick={() => onChange(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      {note && <p className={`text-xs ${error ? 'text-danger' : 'text-muted'}`}>{note}</p>}
    </div>
  );
}
