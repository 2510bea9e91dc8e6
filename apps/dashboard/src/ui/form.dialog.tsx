import type { ReactNode } from 'react';
import { type ActionOptions, useAction } from '../api/action.hooks';
import { Button } from './button';
import { CancelButton, Dialog, DialogFooter, type DialogProps } from './dialog';
import { useDialogs } from './dialog.host';
import { Form } from './form';
import { ErrorNotice } from './form.errors';

interface FormDialogProps<Result> extends DialogProps, Omit<ActionOptions<Result>, 'onSuccess'> {
  submitLabel: string;
  destructive?: boolean;
  /** Holds the change back while what it would cost is still being read. */
  waiting?: boolean;
  run: () => Promise<Result>;
  /** For a `run` of many changes, which can end between two. */
  onStop?: () => void;
  /** The dialog that follows success. */
  next?: (result: Result) => ReactNode;
}

/** A dialog that makes one change. Without fields it is a confirmation. */
export function FormDialog<Result>({
  submitLabel,
  destructive,
  waiting,
  run,
  onStop,
  done,
  goTo,
  next,
  children,
  ...dialog
}: FormDialogProps<Result>): ReactNode {
  const { open, close } = useDialogs();
  const action = useAction(run, {
    done,
    goTo,
    onSuccess: (result) => (next ? open(next(result)) : close()),
  });
  return (
    <Dialog {...dialog}>
      <Form error={action.error} onSubmit={action.mutate}>
        {children}
        <ErrorNotice error={action.error} />
        <DialogFooter>
          {onStop && action.isPending ? <Button onClick={onStop}>Stop</Button> : <CancelButton />}
          <Button
            type="submit"
            variant={destructive ? 'danger' : 'primary'}
            disabled={waiting || action.isPending}
          >
            {submitLabel}
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}
