import type { ReactNode } from 'react';
import { type Binding, Checkbox } from '../ui';

export function RestartMonthField(binding: Omit<Binding<boolean>, 'name'>): ReactNode {
  return (
    <Checkbox
      label="Start a new billing month"
      hint="The month ends at the change of plan, with a statement of its own. Monthly and yearly budgets start afresh, and that day becomes the billing day."
      {...binding}
    />
  );
}
