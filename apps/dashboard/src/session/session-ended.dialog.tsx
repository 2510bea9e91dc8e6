import { useQueryClient } from '@tanstack/react-query';
import { routes } from '@weir/contracts';
import type { ReactNode } from 'react';
import { Button, Dialog } from '../ui';
import { mayDiscard } from '../ui/unsaved';
import { SignInForm } from './sign-in.form';

interface SessionEndedProps {
  email: string;
  singleSignOn: boolean;
}

/** Signs in over a page that holds something unsaved, and so keeps it. */
export function SessionEndedDialog({ email, singleSignOn }: SessionEndedProps): ReactNode {
  const queryClient = useQueryClient();
  return (
    <Dialog
      title="Your session has ended"
      description="Sign in again to go on. What you entered is kept."
      onDismiss={() => mayDiscard('dialog', 'page') && location.reload()}
    >
      <SignInForm email={email} onSignedIn={() => void queryClient.invalidateQueries()} />
      {singleSignOn && (
        <Button onClick={() => window.open(routes.startSingleSignOn.path)}>
          Use single sign-on, in a new tab
        </Button>
      )}
    </Dialog>
  );
}
