import type { ReactNode } from 'react';
import { AmountField } from '../format/amount.field';
import { type Bind, FieldRow, SelectField, TextField } from '../ui';
import { canRollOver, type LimitDraft, NO_ALERTS } from './limit.draft';

/** Stands for `overflowTo: null`. No limit can have this name. */
const NO_OVERFLOW = '-';

interface BudgetFieldsProps {
  draft: LimitDraft;
  bind: Bind<LimitDraft>;
  /** The budgets that this one could overflow to. */
  targets: string[];
  /** Whether a plan's budget of the same name would lend it its overflow. */
  inherits: boolean;
}

export function BudgetFields({ draft, bind, targets, inherits }: BudgetFieldsProps): ReactNode {
  const { name, value, onChange } = bind('overflowTo');
  const refuses = inherits ? null : undefined;
  return (
    <FieldRow>
      <SelectField
        label="Once it is spent"
        hint="A budget that is drawn on pays only what overflows."
        options={[
          ...(inherits ? [['', 'As in the plan'] as const] : []),
          [NO_OVERFLOW, 'Refuse calls'],
          ...targets.map((target) => [target, `Draw on ${target}`] as const),
        ]}
        name={name}
        value={value ?? (inherits && value === undefined ? '' : NO_OVERFLOW)}
        onChange={(choice) => onChange(choice === NO_OVERFLOW ? refuses : choice || undefined)}
      />
      <TextField
        label="Warn at"
        placeholder="80"
        hint={`Percentages for webhooks, such as 50, 90. Or ${NO_ALERTS}.`}
        {...bind('alertAt')}
      />
      {canRollOver(draft) && (
        <AmountField
          label="Roll over up to"
          placeholder="Nothing"
          hint={`What is left counts in the next ${draft.period}.`}
          meter={draft.meter.trim()}
          {...bind('rollover')}
          name={`${bind('rollover').name}.max`}
        />
      )}
    </FieldRow>
  );
}
