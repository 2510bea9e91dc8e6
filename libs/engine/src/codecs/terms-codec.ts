import { beforeRestarts, restartMsOf } from '../rules/balance-id';
import { isDetached, type Term, type Terms } from '../rules/terms';

/** Terms in JSON, made once however many batches send them. */
export interface EncodedTerms {
  /** Whole, for the journal and for memos. */
  whole: string;
  /** Only what the Lua decides by, as it pays for every field that it parses. */
  rules: string;
  hasDetached: boolean;
}

function figuresOf(term: Term): object {
  if (term.kind === 'concurrency') return { max: term.max };
  if (term.kind === 'budget') {
    const { amount, endMs, rollover, carry } = term;
    const restartMs = restartMsOf(term.balanceId) || undefined;
    return { amount, endMs, restartMs, rolloverMax: rollover?.max, carry };
  }
  return { capacity: term.capacity, refill: term.refill, intervalMs: term.intervalMs };
}

function ruleOf(term: Term): object {
  const { meter, followers, isGrant, isLapsed, realOffset, isSilent } = term;
  return {
    balanceId: isDetached(term) ? '' : beforeRestarts(term.balanceId),
    meter,
    ...figuresOf(term),
    followers,
    isGrant,
    isLapsed,
    realOffset,
    isSilent,
    isDetached: isDetached(term) || undefined,
    isCapped: term.per && true,
    isShadow: term.mode === 'shadow' || undefined,
    skipsUnnamed: term.whenUnnamed === 'skip' || undefined,
  };
}

const encoded = new WeakMap<Terms, EncodedTerms>();

export function encodeTerms(terms: Terms): EncodedTerms {
  let known = encoded.get(terms);
  if (!known) {
    const { inForce, ...whole } = terms;
    const limits = terms.limits.map(ruleOf);
    known = {
      whole: JSON.stringify(whole),
      rules: JSON.stringify({ limits, inForce: inForce?.map((balanceId) => ({ balanceId })) }),
      hasDetached: terms.limits.some(isDetached),
    };
    encoded.set(terms, known);
  }
  return known;
}
