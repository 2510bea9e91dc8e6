import type { ComponentProps, ReactNode } from 'react';
import { invalidInput } from '../api/api.error';
import { TextField } from '../ui';
import { amountFault, currencyOf, parseAmount } from './amount.format';

/** An amount of a meter, as typed. The label names the currency, if the meter is money. */
export function AmountField({
  meter,
  label,
  ...field
}: ComponentProps<typeof TextField> & { meter: string }): ReactNode {
  const currency = currencyOf(meter);
  return (
    <TextField
      inputMode={currency ? 'decimal' : 'numeric'}
      label={currency ? `${label} (${currency})` : label}
      {...field}
    />
  );
}

/** What an `AmountField` holds, in the meter's units. Throws the form's error for field `path`. */
export function readAmount(text: string, meter: string, path: string): number {
  const amount = parseAmount(text, meter);
  if (!Number.isInteger(amount)) throw invalidInput([{ path, message: amountFault(text, meter) }]);
  return amount;
}
