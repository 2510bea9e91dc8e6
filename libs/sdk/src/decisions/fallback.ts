import type { Settings } from '../options';
import type { Decision } from '../types';

/** The decision in place of one that Weir did not make. */
export function fallbackDecision({ whenUnavailable }: Settings): Decision {
  const allowed = whenUnavailable === 'allow';
  return { allowed, code: 'unavailable', retryAfterMs: allowed ? 0 : 1000, limits: [] };
}
