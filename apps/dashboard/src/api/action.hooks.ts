import {
  useMutation,
  type UseMutationOptions,
  type UseMutationResult,
  useQueryClient,
} from '@tanstack/react-query';
import { useRouter } from 'next/navigation';
import { useEffect, useRef } from 'react';
import { useSaving } from '../ui/dialog.host';
import { showToast } from '../ui/toast';

/** A mutation that ignores repeats while it runs. A disabled button comes a render too late. */
export function useSubmission<Result, Argument = void>(
  options: UseMutationOptions<Result, Error, Argument>,
): UseMutationResult<Result, Error, Argument> {
  const running = useRef(false);
  const mutation = useMutation({
    // Results hold new secrets, which must not outlive the component that shows them.
    gcTime: 0,
    ...options,
  });

  function mutate(argument: Argument): void {
    if (running.current) return;
    running.current = true;
    mutation.mutate(argument as never, { onSettled: () => (running.current = false) });
  }

  return { ...mutation, mutate } as UseMutationResult<Result, Error, Argument>;
}

export interface ActionOptions<Result> {
  /** Announced on success. */
  done?: string;
  goTo?: (result: Result) => string;
  onSuccess?: (result: Result) => void;
}

/** Makes a change, once, then reads everything on the page again. */
export function useAction<Result, Argument = void>(
  run: (argument: Argument) => Promise<Result>,
  { done, goTo, onSuccess }: ActionOptions<Result> = {},
): UseMutationResult<Result, Error, Argument> {
  const queryClient = useQueryClient();
  const router = useRouter();
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => void (isShown.current = false);
  }, []);
  const action = useSubmission<Result, Argument>({
    mutationFn: run,
    onSuccess(result) {
      if (done) showToast(done);
      // Whoever has left the page meanwhile is not pulled out of the next one.
      if (!isShown.current) return;
      if (goTo) router.push(goTo(result));
      onSuccess?.(result);
    },
    onSettled(_, error) {
      // A page that is being left may describe something that was just deleted.
      void queryClient.invalidateQueries({ refetchType: goTo && !error ? 'none' : 'active' });
    },
  });
  useSaving(action.isPending);
  return action;
}
