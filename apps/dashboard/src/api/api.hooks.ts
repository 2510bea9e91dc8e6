import {
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  type UseMutationResult,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { Page, RouteName } from '@weir/contracts';
import { useRouter } from 'next/navigation';
import { showToast } from '../ui/toast';
import { call, type Input, type Output } from './api.client';

/** How often live figures are read again. */
export const LIVE_MS = 2000;

interface ReadOptions {
  refreshMs?: number;
  /** For input that may hold a secret, and answers that must not be reused. */
  uncached?: boolean;
}

/** Reads a route, keeping the old answer while a new one loads. Null input reads nothing. */
export function useRead<Name extends RouteName>(
  name: Name,
  input: Input<Name> | null,
  { refreshMs, uncached }: ReadOptions = {},
): UseQueryResult<Output<Name>> {
  return useQuery<Output<Name>>({
    queryKey: [name, input],
    queryFn: ({ signal }) => call(name, input!, signal),
    enabled: input !== null,
    placeholderData: input === null ? undefined : (keepPreviousData as never),
    refetchInterval: refreshMs,
    ...(uncached && { gcTime: 0, refetchOnWindowFocus: false }),
  });
}

type ListName = {
  [Name in RouteName]: Output<Name> extends Page<unknown> ? Name : never;
}[RouteName];
type ItemOf<Name extends RouteName> = Output<Name> extends { items: (infer Item)[] } ? Item : never;

export interface ListQuery<Item> {
  data: Item[] | undefined;
  error: Error | null;
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage(): unknown;
  refetch(): unknown;
}

/** Reads a list a page at a time. */
export function useList<Name extends ListName>(
  name: Name,
  input: Input<Name>,
  { refreshMs }: ReadOptions = {},
): ListQuery<ItemOf<Name>> {
  return useInfiniteQuery({
    queryKey: [name, input, 'pages'],
    queryFn: async ({ pageParam: cursor, signal }) => {
      const query = { ...(input as { query?: object }).query, cursor };
      return (await call(name, { ...input, query } as Input<Name>, signal)) as Page<ItemOf<Name>>;
    },
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
    refetchInterval: refreshMs,
  });
}

export interface ActionOptions<Result> {
  /** Announced on success. */
  done?: string;
  goTo?: (result: Result) => string;
  onSuccess?: (result: Result) => void;
}

/** Makes a change, then reads everything on the page again. */
export function useAction<Result, Argument = void>(
  run: (argument: Argument) => Promise<Result>,
  { done, goTo, onSuccess }: ActionOptions<Result> = {},
): UseMutationResult<Result, Error, Argument> {
  const queryClient = useQueryClient();
  const router = useRouter();
  return useMutation({
    mutationFn: run,
    // Results hold new secrets, which must not outlive the component that shows them.
    gcTime: 0,
    onSuccess(result) {
      if (done) showToast(done);
      if (goTo) router.push(goTo(result));
      onSuccess?.(result);
    },
    onSettled(_, error) {
      // A page that is being left may describe something that was just deleted.
      void queryClient.invalidateQueries({ refetchType: goTo && !error ? 'none' : 'active' });
    },
  });
}
