'use client';

import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { type ReactNode, Suspense, useState } from 'react';
import { hasCode } from '../api/api.error';
import { Toasts } from '../ui/toast';

function createQueryClient(): QueryClient {
  // The session has ended, or the operator was removed: reading it again leads to sign-in.
  function onError(error: Error): void {
    if (hasCode(error, 'unauthorized')) void client.invalidateQueries({ queryKey: ['getSession'] });
  }
  const client = new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    defaultOptions: {
      // Weir is often on a network with no internet, which browsers may report as offline.
      queries: {
        networkMode: 'always',
        retry: (count, error) => count < 1 && hasCode(error, 'unavailable'),
      },
      mutations: { networkMode: 'always' },
    },
  });
  return client;
}

export function Providers({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createQueryClient);
  return (
    <QueryClientProvider client={client}>
      <Suspense>{children}</Suspense>
      <Toasts />
    </QueryClientProvider>
  );
}
