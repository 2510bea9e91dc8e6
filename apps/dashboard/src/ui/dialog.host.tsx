import { createContext, Fragment, type ReactNode, use, useMemo, useRef, useState } from 'react';

interface Dialogs {
  /** Shows a dialog, in place of any that is open. */
  open(dialog: ReactNode): void;
  close(): void;
}

const DialogsContext = createContext<Dialogs | null>(null);

export function useDialogs(): Dialogs {
  return use(DialogsContext)!;
}

/** Holds the one open dialog, and gives the focus back to where it was. */
export function DialogHost({ children }: { children: ReactNode }): ReactNode {
  const [shown, setShown] = useState<{ id: number; dialog: ReactNode }>({ id: 0, dialog: null });
  const opener = useRef<HTMLElement | null>(null);
  const dialogs = useMemo<Dialogs>(
    () => ({
      open(dialog) {
        opener.current ??= document.activeElement as HTMLElement;
        setShown(({ id }) => ({ id: id + 1, dialog }));
      },
      close() {
        const element = opener.current;
        opener.current = null;
        setShown(({ id }) => ({ id, dialog: null }));
        requestAnimationFrame(() => element?.focus());
      },
    }),
    [],
  );
  return (
    <DialogsContext value={dialogs}>
      {children}
      <Fragment key={shown.id}>{shown.dialog}</Fragment>
    </DialogsContext>
  );
}
