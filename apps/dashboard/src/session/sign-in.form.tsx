import type { ReactNode } from 'react';
import { useSubmission } from '../api/action.hooks';
import { call } from '../api/api.client';
import { Button, ErrorNotice, Form, TextField, useFields } from '../ui';

interface SignInFormProps {
  email?: string;
  onSignedIn: () => void;
}

export function SignInForm({ email = '', onSignedIn }: SignInFormProps): ReactNode {
  const [body, bind] = useFields({ email, password: '' }, { disposable: true });
  const signIn = useSubmission({
    mutationFn: () => call('signIn', { body }),
    onSuccess: onSignedIn,
  });
  return (
    <Form error={signIn.error} onSubmit={signIn.mutate}>
      <TextField
        label="Email"
        type="email"
        autoComplete="username"
        required
        autoFocus
        {...bind('email')}
      />
      <TextField
        label="Password"
        type="password"
        autoComplete="current-password"
        required
        {...bind('password')}
      />
      <ErrorNotice error={signIn.error} />
      <Button type="submit" variant="primary" disabled={signIn.isPending || signIn.isSuccess}>
        Sign in
      </Button>
    </Form>
  );
}
