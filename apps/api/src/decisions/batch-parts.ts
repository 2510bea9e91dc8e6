import { balancesWorkOf, inScriptCalls, MAX_SCRIPT_WORK, RECORD_WORK, runsOf } from '@weir/engine';
import type { KeyRow } from '../catalog/owners/lookup-query';
import type { Subject } from '../catalog/owners/subject';
import type { Call } from './metering/call';

/** Of a call, or of what its answer repeats of its key, so many bytes cost as much as a balance. */
const BYTES_PER_UNIT = 256;

const echoWork = new WeakMap<KeyRow, number>();

function echoWorkOf(key: KeyRow | undefined): number {
  if (!key || (!key.metadata && !key.scopes)) return 0;
  let work = echoWork.get(key);
  if (work === undefined) {
    work = Math.floor(JSON.stringify([key.metadata, key.scopes]).length / BYTES_PER_UNIT);
    echoWork.set(key, work);
  }
  return work;
}

/** At most what a call will cost, whichever limits its labels choose. */
function workOf(call: Call, subject: Subject | null | undefined, nowMs: number): number {
  if (!subject) return 1;
  const { key, keyOwner, tenantOwner } = subject;
  const ofKey = keyOwner?.limits.termsAt(nowMs, undefined, true);
  const ofTenant = tenantOwner.limits.termsAt(nowMs, undefined, true);
  const balances = balancesWorkOf(ofKey) + balancesWorkOf(ofTenant);
  const matching = (keyOwner?.limits.matchingWork ?? 0) + tenantOwner.limits.matchingWork;
  const once = 1 + balances + matching + echoWorkOf(key) + (call.keepsRecord ? RECORD_WORK : 0);
  return once * runsOf(call.count ?? 1, ofKey, ofTenant);
}

export interface BatchParts {
  parts: Call[][];
  work: number;
  /** Of the call that costs most. */
  tenantId: string;
}

/** Cuts a batch, in order, into parts of one script call each. `subjects` are in the calls' order. */
export function partsOf(
  calls: Call[],
  subjects: (Subject | null | undefined)[],
  bodyBytes: number,
  nowMs: number,
): BatchParts {
  const textWork = Math.floor(bodyBytes / calls.length / BYTES_PER_UNIT);
  const works = calls.map((call, index) => textWork + workOf(call, subjects[index], nowMs));
  const work = works.reduce((sum, one) => sum + one, 0);
  const tenantId = subjects[works.indexOf(Math.max(...works))]?.tenant.id ?? '';
  if (work <= MAX_SCRIPT_WORK) return { parts: calls.length > 0 ? [calls] : [], work, tenantId };

  const pieces = calls.flatMap((call, index) => {
    const { count = 1 } = call;
    if (count === 1) return { call, work: works[index]! };
    const each = Math.max(1, Math.floor((count * MAX_SCRIPT_WORK) / works[index]!));
    return Array.from({ length: Math.ceil(count / each) }, (_, place) => {
      const piece = call.times!(Math.min(each, count - place * each));
      return { call: piece, work: textWork + workOf(piece, subjects[index], nowMs) };
    });
  });
  const parts = inScriptCalls(pieces, (piece) => piece.work);
  return { parts: parts.map((part) => part.map(({ call }) => call)), work, tenantId };
}
