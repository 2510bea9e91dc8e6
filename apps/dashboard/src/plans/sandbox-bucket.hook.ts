import type { BucketLimit } from '@weir/contracts';
import { useEffect, useState } from 'react';

const FRAME_MS = 50;
const RECENT_CALLS = 40;

interface Sandbox {
  /** Permits short of full, so that a higher capacity adds the difference as a real edit does. */
  missing: number;
  allowed: number;
  refused: number;
  /** Whether each of the latest calls was allowed. */
  recent: boolean[];
}

/** A bucket in the browser, to get a feel for a limit. It spends nobody's allowance. */
export function useSandboxBucket({ capacity, refill, intervalMs }: BucketLimit): Sandbox & {
  level: number;
  send(calls: number, cost: number): void;
} {
  const [state, setState] = useState<Sandbox>({ missing: 0, allowed: 0, refused: 0, recent: [] });
  const filling = state.missing > 0;

  useEffect(() => {
    if (!filling) return;
    let lastMs = performance.now();
    const timer = setInterval(() => {
      const nowMs = performance.now();
      const gained = ((nowMs - lastMs) * refill) / intervalMs;
      lastMs = nowMs;
      setState((old) => ({
        ...old,
        missing: Math.max(0, Math.min(old.missing, capacity) - gained),
      }));
    }, FRAME_MS);
    return () => clearInterval(timer);
  }, [filling, capacity, refill, intervalMs]);

  function send(calls: number, cost: number): void {
    setState((old) => {
      const admitted = Math.min(calls, Math.floor(Math.max(0, capacity - old.missing) / cost));
      const outcomes = Array.from({ length: calls }, (_, index) => index < admitted);
      return {
        missing: old.missing + admitted * cost,
        allowed: old.allowed + admitted,
        refused: old.refused + calls - admitted,
        recent: [...old.recent, ...outcomes].slice(-RECENT_CALLS),
      };
    });
  }

  return { ...state, level: Math.max(0, capacity - state.missing), send };
}
