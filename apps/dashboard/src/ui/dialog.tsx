import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import type { ReactNode } from 'react';
import { Button } from './button';
import { useDialogs, useIsSaving } from './dialog.host';

export interface DialogProps {
  title: string;
  description: ReactNode;
  wide?: boolean;
  /** Called in place of closing. */
  onDismiss?: () => void;
  /** Whether a click outside closes it: only where nothing typed could be lost. */
  transient?: boolean;
  children?: ReactNode;
}

export function Dialog({
  title,
  description,
  wide,
  onDismiss,
  transient,
  children,
}: DialogProps): ReactNode {
  const { dismiss } = useDialogs();
  const saving = useIsSaving();
  return (
    <Radix.Root open onOpenChange={onDismiss ?? dismiss}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 overflow-y-auto bg-black/50 p-3 sm:py-[8vh]">
          <Radix.Content
            onInteractOutside={(event) => transient || event.preventDefault()}
            className={`relative mx-auto flex flex-col gap-4 rounded-xl border border-edge bg-surface p-5 shadow-2xl outline-none motion-safe:animate-appear ${wide ? 'max-w-2xl' : 'max-w-md'}`}
          >
            <div className="pr-8">
              <Radix.Title className="text-base font-semibold wrap-anywhere">{title}</Radix.Title>
              <Radix.Description className="mt-1 text-[13px] text-muted">
                {description}
              </Radix.Description>
            </div>
            {children}
            <div className="absolute top-3 right-3">
              <Radix.Close asChild>
                <Button variant="quiet" icon={X} aria-label="Close" disabled={saving} />
              </Radix.Close>
            </div>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** A change that has been sent cannot be called back, so this waits for its answer. */
export function CancelButton({ children = 'Cancel' }: { children?: string }): ReactNode {
  const { close } = useDialogs();
  return (
    <Button disabled={useIsSaving()} onClick={close}>
      {children}
    </Button>
  );
}

export function DialogFooter({ children }: { children: ReactNode }): ReactNode {
  const saving = useIsSaving();
  return (
    <div className="-mx-5 mt-1 -mb-5 flex flex-wrap justify-end gap-2 rounded-b-xl border-t bg-page px-5 py-3">
      {saving && (
        <p role="status" className="mr-auto self-center text-[13px] text-muted">
          Saving…
        </p>
      )}
      {children}
    </div>
  );
}
