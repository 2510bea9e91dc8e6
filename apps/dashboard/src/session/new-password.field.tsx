import { MIN_PASSWORD_LENGTH } from '@weir/contracts';
import type { ReactNode } from 'react';
import { type Binding, TextField } from '../ui';

export function NewPasswordField(props: Binding<string> & { label: string }): ReactNode {
  return (
    <TextField
      type="password"
      autoComplete="new-password"
      required
      minLength={MIN_PASSWORD_LENGTH}
      hint={`At least ${MIN_PASSWORD_LENGTH} characters.`}
      {...props}
    />
  );
}
