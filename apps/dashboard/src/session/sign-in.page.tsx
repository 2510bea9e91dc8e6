'use client';

import {
  pageAfterSignIn,
  routes,
  SINGLE_SIGN_ON_ERRORS,
  type SingleSignOnError,
} from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { useRead } from '../api/api.hooks';
import { hrefOf, useUrlState } from '../filters/url-state';
import { Button, Notice } from '../ui';
import { Doorway } from './doorway';
import { SignInForm } from './sign-in.form';

function describeFailure(code: string): string {
  const known = Object.hasOwn(SINGLE_SIGN_ON_ERRORS, code);
  return SINGLE_SIGN_ON_ERRORS[known ? (code as SingleSignOnError) : 'failed'];
}

export function SignInPage(): ReactNode {
  const [{ next, error }] = useUrlState();
  const session = useRead('getSession', {}).data;
  const [isInvited, setInvited] = useState(false);

  if (session?.needsSetup && !isInvited && !error) {
    return (
      <Doorway
        title="Set up Weir"
        description="The platform has no admin yet. Open the one-time link that Weir printed when it started, or restart it for a new one."
      >
        <Button onClick={() => setInvited(true)}>I was invited</Button>
      </Doorway>
    );
  }
  return (
    <Doorway title="Sign in">
      {error && <Notice tone="danger">{describeFailure(error)}</Notice>}
      <SignInForm onSignedIn={() => location.replace(pageAfterSignIn(next))} />
      {session?.singleSignOn && (
        <Button onClick={() => location.assign(hrefOf(routes.startSingleSignOn.path, { next }))}>
          Use single sign-on
        </Button>
      )}
      <p className="text-xs text-muted">
        Forgot your password? Ask an admin for a link, or run{' '}
        <code className="whitespace-nowrap">weir reset-password</code> on the server.
      </p>
    </Doorway>
  );
}
