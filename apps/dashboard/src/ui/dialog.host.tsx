import { usePathname } from 'next/navigation';
import { createContext, type ReactNode, use, useEffect, useMemo, useRef, useState } from 'react';
import { closeAllKeys } from '../api/change-keys';
import { mayDiscard, PlaceContext, useUnsavedGuard } from './unsaved';

interface Dialogs {
  /** Shows a dialog, in place of any that is open. */
  open(dialog: ReactNode): void;
  close(): void;
  /** Closes, after asking if that loses anything. It does nothing during a save. */
  dismiss(): void;
}

const DialogsContext = createContext<Dialogs | null>(null);

export function useDialogs(): Dialogs {
  return use(DialogsContext)!;
}

const SavingContext = createContext<[saving: boolean, set?: (saving: boolean) => void]>([false]);

/** Whether the dialog around is waiting for a change that it sent, which cannot be called back. */
export function useIsSaving(): boolean {
  return use(SavingContext)[0];
}

/** While `saving`, the dialog around stays open, so that its outcome is seen. */
export function useSaving(saving: boolean): void {
  const [, setSaving] = use(SavingContext);
  useEffect(() => {
    if (!saving) return;
    setSaving?.(true);
    return () => setSaving?.(false);
  }, [saving, setSaving]);
}

/** Holds the one open dialog, closes it on Back, and gives the focus back to where it was. */
export function DialogHost({ children }: { children: ReactNode }): ReactNode {
  const [shown, setShown] = useState<{ id: number; dialog: ReactNode }>({ id: 0, dialog: null });
  const opener = useRef<HTMLElement | null>(null);
  const [saving, setSaving] = useState(false);
  const dialogs = useMemo<Dialogs>(() => {
    function open(dialog: ReactNode): void {
      opener.current ??= document.activeElement as HTMLElement;
      setShown(({ id }) => ({ id: id + 1, dialog }));
    }
    function close(): void {
      const element = opener.current;
      opener.current = null;
      closeAllKeys();
      setShown(({ id }) => ({ id, dialog: null }));
      requestAnimationFrame(() => {
        // The change may have removed what opened its dialog.
        if (element?.isConnected) element.focus();
        else if (element) document.querySelector('main')?.focus({ preventScroll: true });
      });
    }
    function dismiss(): void {
      if (!saving && mayDiscard('dialog')) close();
    }
    return { open, close, dismiss };
  }, [saving]);

  const pathname = usePathname();
  useEffect(closeAllKeys, [shown.id, pathname]);
  useUnsavedGuard();
  useEffect(() => {
    window.addEventListener('popstate', dialogs.dismiss);
    return () => window.removeEventListener('popstate', dialogs.dismiss);
  }, [dialogs]);

  return (
    <DialogsContext value={dialogs}>
      {children}
      <PlaceContext key={shown.id} value="dialog">
        <SavingContext value={[saving, setSaving]}>{shown.dialog}</SavingContext>
      </PlaceContext>
    </DialogsContext>
  );
}
