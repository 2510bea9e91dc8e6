import type { ReportedLimit } from './rate-limit-fields';

/** What a client accepts to get a batch's decisions with each limit described once. */
export const COMPACT_TYPE = 'application/vnd.weir.compact+json';

interface Limit extends ReportedLimit {
  debt?: number;
  per?: string[];
  labels?: Record<string, string>;
  trialOf?: string;
}

interface Decision {
  allowed: boolean;
  code: string;
  keyId?: string;
  tenantId?: string;
  retryAfterMs: number | null;
  limits: Limit[];
}

type Head = [
  code: string,
  keyId: string | null,
  tenantId: string | null,
  retryAfterMs: number | null,
  otherFields: object | null,
];

/**
 * A head of null repeats the one before. Then each limit has four numbers: the index of its sample,
 * and what to add to that sample's `remaining`, `resetMs` and `nextMs`.
 */
type Row = [head: Head | null, ...limits: number[]];

export interface CompactDecisions {
  /** A sample of each distinct limit. */
  limits: Limit[];
  rows: Row[];
}

/** How many of the latest samples of one name are tried, which bounds the search. */
const SAMPLES_TRIED = 8;

/** Whether they differ in nothing but the three figures. A loop over fields takes ten times as long. */
function isAlike(limit: Limit, sample: Limit): boolean {
  return (
    limit.owner === sample.owner &&
    limit.kind === sample.kind &&
    limit.quota === sample.quota &&
    limit.exceeded === sample.exceeded &&
    limit.windowMs === sample.windowMs &&
    limit.debt === sample.debt &&
    limit.meter === sample.meter &&
    limit.mode === sample.mode &&
    limit.skipped === sample.skipped &&
    limit.overflowTo === sample.overflowTo &&
    limit.trialOf === sample.trialOf &&
    (limit.resetMs === null) === (sample.resetMs === null) &&
    (limit.nextMs === undefined) === (sample.nextMs === undefined) &&
    limit.per === sample.per &&
    (limit.per?.every((name) => limit.labels![name] === sample.labels![name]) ?? true)
  );
}

function otherFieldsOf(decision: Decision): object | null {
  let others: Record<string, unknown> | null = null;
  for (const field in decision) {
    switch (field) {
      case 'allowed':
      case 'code':
      case 'keyId':
      case 'tenantId':
      case 'retryAfterMs':
      case 'limits':
        break;
      default:
        (others ??= {})[field] = decision[field as keyof Decision];
    }
  }
  return others;
}

function headOf(decision: Decision): Head {
  const { code, keyId = null, tenantId = null, retryAfterMs } = decision;
  return [code, keyId, tenantId, retryAfterMs, otherFieldsOf(decision)];
}

/** Parts of a batch can be joined, if each is told how many samples come before its own. */
export function compact(decisions: Decision[], samplesBefore: number = 0): CompactDecisions {
  const samples: Limit[] = [];
  const latestByName = new Map<string, number[]>();
  const indexOf = (limit: Limit): number => {
    let latest = latestByName.get(limit.name);
    if (!latest) latestByName.set(limit.name, (latest = []));
    for (const index of latest) if (isAlike(limit, samples[index]!)) return index;
    if (latest.unshift(samples.length) > SAMPLES_TRIED) latest.pop();
    return samples.push(limit) - 1;
  };

  let lastHead: Head | undefined;
  const rows = decisions.map((decision) => {
    const head = headOf(decision);
    const row: Row = [lastHead?.every((field, at) => field === head[at]) ? null : head];
    lastHead = head;
    for (const limit of decision.limits) {
      const index = indexOf(limit);
      const sample = samples[index]!;
      row.push(
        samplesBefore + index,
        (limit.remaining ?? 0) - (sample.remaining ?? 0),
        (limit.resetMs ?? 0) - (sample.resetMs ?? 0),
        (limit.nextMs ?? 0) - (sample.nextMs ?? 0),
      );
    }
    return row;
  });
  return { limits: samples, rows };
}

export function expand({ limits: samples, rows }: CompactDecisions): Decision[] {
  let head: Head;
  return rows.map((row) => {
    head = row[0] ?? head;
    const limits: Limit[] = [];
    for (let at = 1; at < row.length; at += 4) {
      const limit = { ...samples[row[at] as number]! };
      if (limit.remaining !== null) limit.remaining += row[at + 1] as number;
      if (limit.resetMs !== null) limit.resetMs += row[at + 2] as number;
      if (limit.nextMs !== undefined) limit.nextMs += row[at + 3] as number;
      limits.push(limit);
    }
    const [code, keyId, tenantId, retryAfterMs, otherFields] = head;
    const decision: Decision = { allowed: code === 'ok', code, retryAfterMs, limits };
    if (keyId !== null) decision.keyId = keyId;
    if (tenantId !== null) decision.tenantId = tenantId;
    return otherFields ? Object.assign(decision, otherFields) : decision;
  });
}
