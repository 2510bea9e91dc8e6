'use client';

import type { PortalSession } from '@weir/contracts';
import { useQueryClient } from '@tanstack/react-query';
import { ArrowLeft } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { useAction, useSubmission } from '../api/action.hooks';
import { call } from '../api/api.client';
import { hasCode } from '../api/api.error';
import { useRead } from '../api/api.hooks';
import { Button, DialogHost, ErrorNotice, Notice, PageHeader, Skeleton } from '../ui';
import { AllowancesCard } from './allowances.card';
import { BreakdownCard } from './breakdown.card';
import { CallsCard } from './calls.card';
import { KeysCard } from './keys.card';
import { PortalContext } from './portal.context';
import type { Range } from './ranges';
import { RefusedCallsCard } from './refused-calls.card';
import { StatementsCard } from './statements.card';
import { UsageCard } from './usage.card';

const GET_ANOTHER =
  'Go back to the site that sent you here, and open this page again from your account.';

function ReturnLink({ url }: { url: string | undefined }): ReactNode {
  return (
    url && (
      <a href={url} className="inline-flex items-center gap-1.5 link text-[13px] wrap-anywhere">
        <ArrowLeft className="size-4 shrink-0" />
        Back to {new URL(url).host}
      </a>
    )
  );
}

function Message({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="mx-auto mt-[20vh] grid max-w-sm justify-items-center gap-3 text-center">
      <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
      {children}
    </div>
  );
}

function Failure({ error, retry }: { error: Error; retry: () => unknown }): ReactNode {
  return (
    <Message title="This page could not be opened">
      <p className="text-muted">{error.message}</p>
      <Button onClick={() => retry()}>Try again</Button>
    </Message>
  );
}

function Account({ session }: { session: PortalSession }): ReactNode {
  const signOut = useAction(() => call('closePortal', { query: { tenantId: session.tenantId } }));
  const [range, setRange] = useState<Range>('This billing month');
  return (
    <PortalContext value={session}>
      <ReturnLink url={session.returnUrl} />
      <div className="flex items-end justify-between gap-4">
        <PageHeader
          title={session.name}
          description={`Usage and keys. Times are in ${session.timeZone}.`}
        />
        <Button onClick={() => signOut.mutate()}>Sign out</Button>
      </div>
      <ErrorNotice error={signOut.error} />
      {session.status === 'suspended' && (
        <Notice tone="danger">
          This account is suspended, so its calls are refused. Contact support to restore it.
        </Notice>
      )}
      <AllowancesCard />
      <UsageCard range={range} setRange={setRange} />
      <BreakdownCard range={range} />
      <KeysCard />
      <CallsCard />
      <RefusedCallsCard />
      <StatementsCard />
    </PortalContext>
  );
}

interface SessionProps {
  /** Undefined for the browser's latest session. */
  tenantId: string | undefined;
  keepTo: (tenantId: string) => void;
}

function Session({ tenantId, keepTo }: SessionProps): ReactNode {
  const { data, error, refetch } = useRead('getPortalSession', { query: { tenantId } });
  useEffect(() => {
    if (data && !tenantId) keepTo(data.tenantId);
  }, [data, tenantId, keepTo]);

  if (hasCode(error, 'unauthorized')) {
    return (
      <Message title="Your session has ended">
        <p className="text-muted">{GET_ANOTHER}</p>
        <ReturnLink url={data?.returnUrl} />
      </Message>
    );
  }
  if (data && tenantId) return <Account key={data.tenantId} session={data} />;
  return error ? <Failure error={error} retry={refetch} /> : <Skeleton rows={6} />;
}

/**
 * Trades the token in the fragment for a cookie. The address then names the account, so that the
 * tab keeps to it, whatever other tabs open.
 */
function Entrance(): ReactNode {
  const queryClient = useQueryClient();
  const [hasLooked, setHasLooked] = useState(false);
  const [tenantId, setTenantId] = useState<string>();
  const keepTo = useCallback((id: string) => {
    history.replaceState(null, '', `?${new URLSearchParams({ account: id })}`);
    setTenantId(id);
  }, []);
  const { mutate, variables, error, isPending } = useSubmission({
    mutationFn: (token: string) => call('openPortal', { body: { token } }),
    onSuccess(session) {
      queryClient.removeQueries();
      keepTo(session.tenantId);
    },
  });

  useEffect(() => {
    function takeToken(): void {
      const token = location.hash.slice(1);
      if (token) {
        history.replaceState(null, '', location.pathname);
        mutate(token);
      } else {
        setTenantId(new URLSearchParams(location.search).get('account') || undefined);
      }
      setHasLooked(true);
    }
    takeToken();
    window.addEventListener('hashchange', takeToken);
    return () => window.removeEventListener('hashchange', takeToken);
  }, [mutate]);

  if (hasCode(error, 'link_expired') || hasCode(error, 'invalid_request')) {
    return (
      <Message title="This link has expired">
        <p className="text-muted">A link works once, for a few minutes. {GET_ANOTHER}</p>
      </Message>
    );
  }
  if (error) return <Failure error={error} retry={() => mutate(variables!)} />;
  return hasLooked && !isPending ? (
    <Session tenantId={tenantId} keepTo={keepTo} />
  ) : (
    <Skeleton rows={6} />
  );
}

/** The dialogs stand outside the session, so that its end does not take an uncopied secret away. */
export function PortalPage(): ReactNode {
  return (
    <DialogHost>
      <main tabIndex={-1} className="mx-auto max-w-4xl space-y-5 px-4 py-6 outline-none sm:py-10">
        <Entrance />
      </main>
    </DialogHost>
  );
}
