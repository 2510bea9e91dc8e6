import {
  balanceValue,
  type CheckRequest,
  type GateSettings,
  isTooLong,
  type Labels,
  normaliseLabel,
} from '@weir/contracts';
import { callAmounts, type Operation, priceCost, pricesFor, resolve } from '@weir/engine';
import { header, offeredKey } from '@weir/http';
import type { IncomingHttpHeaders } from 'node:http';
import { isDeleted, pricesInForce } from '../../catalog/owners/eligibility';
import type { Reference } from '../../catalog/owners/lookup-query';
import type { Subject } from '../../catalog/owners/subject';
import { CheckCall } from '../calls';
import type { Call } from '../metering/call';

function valueIn(headers: IncomingHttpHeaders, headerName: string): string {
  const name = headerName.toLowerCase();
  const sent = header(headers, name) ?? '';
  // Each proxy appends to this list, so only the last entry is not the client's own word.
  const value = name === 'x-forwarded-for' ? sent.slice(sent.lastIndexOf(',') + 1).trim() : sent;
  // Node reads headers as Latin-1, and the same label through the API is UTF-8.
  return Buffer.from(value, 'latin1').toString();
}

function labelsIn(headers: IncomingHttpHeaders, headerNames: Record<string, string>): Labels {
  const labels: Labels = {};
  for (const [name, headerName] of Object.entries(headerNames)) {
    const value = valueIn(headers, headerName);
    if (value) labels[name] = normaliseLabel(name, value);
  }
  return labels;
}

/** A gateway that gives up sooner than the token would wait says so. It can only shorten the wait. */
function maxWaitFor(headers: IncomingHttpHeaders, { maxWaitMs }: GateSettings): number | undefined {
  const patienceMs = header(headers, 'x-weir-max-wait-ms') ?? '';
  return maxWaitMs && /^\d+$/.test(patienceMs) ? Math.min(maxWaitMs, +patienceMs) : maxWaitMs;
}

/** The check for a gateway's request. A wrong key is checked as one, and never taken as no key. */
export function gateCheck(headers: IncomingHttpHeaders, gate: GateSettings): CheckRequest {
  const { cost, scope, keylessTenantId } = gate;
  const maxWaitMs = maxWaitFor(headers, gate);
  const labels = gate.labels && labelsIn(headers, gate.labels);
  const key = offeredKey(headers);
  return key === undefined && keylessTenantId !== undefined
    ? { tenantId: keylessTenantId, cost, maxWaitMs, labels }
    : { key: key ?? '', cost, scope, maxWaitMs, labels };
}

/** Long labels are cut only once the limits are chosen, or padding would hide a path from one. */
function withLabelsCut(operation: Operation): Operation {
  const entries = Object.entries(operation.labels ?? {});
  if (!entries.some(([, value]) => isTooLong(value))) return operation;
  const cut = entries.map(
    ([name, value]) => [name, isTooLong(value) ? balanceValue(name, value) : value] as const,
  );
  return { ...operation, labels: Object.fromEntries(cut) };
}

export class GateCall extends CheckCall {
  override operationFor(subject: Subject, nowMs: number): Operation | undefined {
    const operation = super.operationFor(subject, nowMs);
    return operation && withLabelsCut(operation);
  }
}

/** Counts a request that has a key against the keyless tenant's limits by label. */
export class SiteCall implements Call {
  readonly reference: Reference;
  /** False once it is known that no such limit applies. */
  meetsLimits = true;

  constructor(
    tenantId: string,
    private readonly request: CheckRequest,
  ) {
    this.reference = { kind: 'tenant', value: tenantId };
  }

  operationFor(subject: Subject, nowMs: number): Operation | undefined {
    if (isDeleted(subject)) return undefined;
    const { cost, labels, maxWaitMs } = this.request;
    const limits = subject.tenantOwner.limits.byLabels();
    const owners = { keyOwner: undefined, tenantOwner: { ...subject.tenantOwner, limits } };
    this.meetsLimits = limits.termsAt(nowMs, labels).limits.length > 0;
    // A read counts nothing, but still finds out if the limits have just changed.
    const action = this.meetsLimits
      ? ({ verb: 'check', maxWaitMs } as const)
      : ({ verb: 'read', everyLimit: false } as const);
    // Whether a request may go without a price is for the key's own list to say.
    const prices = pricesFor(pricesInForce(subject, nowMs), cost);
    const priced = priceCost(prices, callAmounts(cost), labels, nowMs);
    return withLabelsCut(resolve(owners, action, priced.cost, labels, nowMs));
  }
}
