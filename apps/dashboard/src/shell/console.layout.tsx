'use client';

import type { Operator } from '@weir/contracts';
import { Menu as MenuIcon, Search, X } from 'lucide-react';
import Link from 'next/link';
import { useRouter } from 'next/navigation';
import { type ReactNode, useEffect, useState } from 'react';
import { useRead } from '../api/api.hooks';
import { hrefOf } from '../filters/url-state';
import { SearchDialog } from '../search/search.dialog';
import { AccountMenu } from '../session/account.menu';
import { OperatorContext } from '../session/operator.context';
import { SessionEndedDialog } from '../session/session-ended.dialog';
import { Button, DialogHost, Loaded, useDialogs } from '../ui';
import { hasUnsaved } from '../ui/unsaved';
import { Logo } from './logo';
import { Navigation } from './navigation';

function SearchButton({ onOpen }: { onOpen: () => void }): ReactNode {
  const { open } = useDialogs();
  useEffect(() => {
    function openOnShortcut(event: KeyboardEvent): void {
      const dialogIsOpen = document.querySelector('[role=dialog]') !== null;
      if (event.key !== 'k' || !(event.metaKey || event.ctrlKey) || dialogIsOpen) return;
      event.preventDefault();
      open(<SearchDialog />);
    }
    window.addEventListener('keydown', openOnShortcut);
    return () => window.removeEventListener('keydown', openOnShortcut);
  }, [open]);
  return (
    <button
      type="button"
      onClick={() => {
        onOpen();
        open(<SearchDialog />);
      }}
      className="flex control shrink-0 items-center gap-2 text-[13px] text-muted"
    >
      <Search className="size-4" />
      Search
      <kbd aria-hidden className="ml-auto font-sans text-xs max-lg:hidden">
        {navigator.userAgent.includes('Mac') ? '⌘K' : 'Ctrl K'}
      </kbd>
    </button>
  );
}

/** A column on wide screens, and a bar that unfolds on narrow ones. */
function Sidebar(): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  return (
    <header className="z-30 flex flex-col bg-surface max-lg:border-b lg:fixed lg:inset-y-0 lg:w-56 lg:border-r">
      <div className="flex h-14 shrink-0 items-center justify-between px-4 lg:px-5">
        <Link href="/" className="flex">
          <Logo />
        </Link>
        <span className="lg:hidden">
          <Button
            variant="quiet"
            icon={unfolded ? X : MenuIcon}
            aria-label="Menu"
            aria-expanded={unfolded}
            onClick={() => setUnfolded(!unfolded)}
          />
        </span>
      </div>
      <div
        className={`flex flex-1 flex-col gap-4 overflow-y-auto p-3 pt-1 ${unfolded ? '' : 'max-lg:hidden'}`}
      >
        <SearchButton onOpen={() => setUnfolded(false)} />
        <Navigation onNavigate={() => setUnfolded(false)} />
        <AccountMenu />
      </div>
    </header>
  );
}

function GoToSignIn(): null {
  const router = useRouter();
  useEffect(() => {
    const here = location.pathname + location.search;
    router.replace(hrefOf('/sign-in/', { next: here === '/' ? '' : here }));
  }, [router]);
  return null;
}

export function ConsoleLayout({ children }: { children: ReactNode }): ReactNode {
  const session = useRead('getSession', {});
  const signedIn = session.data?.operator;
  const [last, setLast] = useState<Operator>();
  if (signedIn && signedIn !== last) setLast(signedIn);
  if (!session.data)
    return (
      <Loaded query={session} rows={0}>
        {() => null}
      </Loaded>
    );
  const operator = signedIn ?? (hasUnsaved() ? last : undefined);
  if (!operator) return <GoToSignIn />;
  return (
    <OperatorContext key={operator.id} value={operator}>
      <DialogHost>
        <Sidebar />
        <main tabIndex={-1} className="outline-none! lg:pl-56">
          <div className="mx-auto max-w-7xl space-y-5 px-4 py-5 lg:px-8 lg:py-7">{children}</div>
        </main>
        {!signedIn && (
          <SessionEndedDialog email={operator.email} singleSignOn={session.data.singleSignOn} />
        )}
      </DialogHost>
    </OperatorContext>
  );
}
