import { CircleCheck, TriangleAlert } from 'lucide-react';
import { type ReactNode, useSyncExternalStore } from 'react';

interface Toast {
  id: number;
  message: string;
  tone: 'good' | 'warn';
}

const SHOWN_MS = { good: 4000, warn: 12_000 };
const listeners = new Set<() => void>();
let toasts: Toast[] = [];
let lastId = 0;

function publish(next: Toast[]): void {
  toasts = next;
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function showToast(message: string, tone: Toast['tone'] = 'good'): void {
  const id = ++lastId;
  publish([...toasts.slice(-2), { id, message, tone }]);
  setTimeout(() => publish(toasts.filter((toast) => toast.id !== id)), SHOWN_MS[tone]);
}

export function Toasts(): ReactNode {
  const current = (): Toast[] => toasts;
  const shown = useSyncExternalStore(subscribe, current, current);
  return (
    <div
      aria-live="polite"
      className="pointer-events-none fixed inset-x-4 bottom-4 z-60 flex flex-col items-end gap-2"
    >
      {shown.map(({ id, message, tone }) => (
        <p key={id} className="flex max-w-sm gap-2 popup px-3! py-2.5! text-[13px] font-medium">
          {tone === 'good' ? (
            <CircleCheck className="mt-0.5 size-4 shrink-0 text-accent" />
          ) : (
            <TriangleAlert className="mt-0.5 size-4 shrink-0 text-warn" />
          )}
          {message}
        </p>
      ))}
    </div>
  );
}
