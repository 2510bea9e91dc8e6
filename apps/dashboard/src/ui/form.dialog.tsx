import type { ReactNode } from 'react';
import { type ActionOptions, useAction } from '../api/api.hooks';
import { Button } from './button';
import { Dialog, DialogFooter, type DialogProps } from './dialog';
import { useDialogs } from './dialog.host';
import { ErrorNotice, Form } from './form';

interface FormDialogProps<Result> extends DialogProps, Omit<ActionOptions<Result>, 'onSuccess'> {
  submitLabel: string;
  destructive?: boolean;
  run: () => Promise<Result>;
  /** The dialog that follows success. */
  next?: (result: Result) => ReactNode;
}

/** A dialog that makes one change. Without fields it is a confirmation. */
export function FormDialog<Result>({
  submitLabel,
  destructive,
  run,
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
          <Button onClick={close}>Cancel</Button>
          <Button
            type="submit"
            variant={destructive ? 'danger' : 'primary'}
            disabled={action.isPending}
          >
            {submitLabel}
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}
