import type { ReactNode } from 'react';
import { Logo } from '../shell/logo';

interface DoorwayProps {
  title: string;
  description?: ReactNode;
  children?: ReactNode;
}

/** The frame of the pages that need no session. */
export function Doorway({ title, description, children }: DoorwayProps): ReactNode {
  return (
    <main className="mx-auto flex min-h-dvh max-w-104 flex-col justify-center gap-6 p-4 pb-[14vh]">
      <div className="text-center">
        <Logo />
      </div>
      <div className="grid grid-cols-1 gap-5 rounded-xl border bg-surface p-7 shadow-sm ">
        <div>
          <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
          {description && <p className="mt-1 text-[13px] text-muted">{description}</p>}
        </div>
        {children}
      </div>
    </main>
  );
}
