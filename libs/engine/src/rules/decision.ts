import type { Decision } from '@weir/contracts';
import { NEVER_MS } from './calendar';
import { aboveQuotaOf, limitStatusesOf } from './limit-status';
import type { Operation, Outcome, Reading } from './operation';
import { codeOf, decisiveReading } from './verdict';

/** The answer to an operation that was carried out or refused. */
export function decisionOf(operation: Operation, outcome: Outcome): Decision {
  const { action } = operation;
  const decisive = decisiveReading(outcome);
  const code = codeOf(operation, outcome);
  const allowed = code === 'ok';
  const canWait = outcome.status === 'refused' && decisive && decisive.waitMs !== NEVER_MS;
  const decision: Decision = {
    allowed,
    code,
    keyId: operation.key?.id,
    tenantId: operation.tenant.id,
    retryAfterMs: allowed ? 0 : canWait ? decisive.waitMs : null,
    limits: limitStatusesOf(operation, outcome),
  };
  const priced = outcome.priced === undefined ? operation.priced : outcome.priced;
  if (priced) decision.priced = priced;
  if (allowed && (decisive || ('maxWaitMs' in action && action.maxWaitMs !== undefined))) {
    decision.waitMs = decisive?.waitMs ?? 0;
  }
  if (code === 'budget_exhausted' && decisive) {
    const aboveQuota = aboveQuotaOf(operation, decisive, decision.limits);
    if (aboveQuota) decision.aboveQuota = aboveQuota;
  }
  if (outcome.expiresAtMs > 0) decision.expiresAt = new Date(outcome.expiresAtMs).toISOString();
  return decision;
}

function charge({ balance, charged }: Reading, times: number): void {
  if ('level' in balance) balance.level -= charged * times;
  else balance.used += charged * times;
}

/** The answer to each of an operation's calls, as it would have been on its own. */
export function decisionsOf(operation: Operation, outcome: Outcome): Decision[] {
  const decisions: Decision[] = [];
  for (let run: Outcome | undefined = outcome; run; run = run.rest) {
    // A run's readings are as its last call left them.
    const readings = run.readings.map((reading) => ({
      ...reading,
      balance: { ...reading.balance },
    }));
    const replayed = { ...run, readings };
    for (const reading of readings) charge(reading, -run.count);
    for (let call = 0; call < run.count; call++) {
      for (const reading of readings) charge(reading, 1);
      decisions.push(decisionOf(operation, replayed));
    }
  }
  return decisions;
}
