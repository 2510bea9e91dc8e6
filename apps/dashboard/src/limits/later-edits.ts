import type { Limit, PlanVersion } from '@weir/contracts';
import { isSame } from '../edits/merge';

/** What can be changed apart from the rest: some fields together, or one label of a condition. */
interface Part {
  read(limit: Limit | undefined): unknown;
  copy(from: Limit, to: Limit): Limit;
}

function fields(...names: string[]): Part {
  const read = (limit: Limit | undefined): unknown[] =>
    names.map((name) => limit?.[name as keyof Limit]);
  return {
    read,
    copy: (from, to) => ({
      ...to,
      ...Object.fromEntries(read(from).map((value, index) => [names[index], value])),
    }),
  };
}

function label(condition: 'when' | 'unless', name: string): Part {
  const entriesOf = (limit: Limit | undefined): [string, unknown][] =>
    Object.entries(limit?.[condition] ?? {});
  const read = (limit: Limit | undefined): [string, unknown][] =>
    entriesOf(limit).filter(([other]) => other === name);
  return {
    read,
    copy(from, to) {
      const entries = [...entriesOf(to).filter(([other]) => other !== name), ...read(from)];
      return { ...to, [condition]: entries.length > 0 ? Object.fromEntries(entries) : undefined };
    },
  };
}

function partsOf(dryRun: Limit, original: Limit): Part[] {
  const labels = (['when', 'unless'] as const).flatMap((condition) =>
    Object.keys({ ...dryRun[condition], ...original[condition] }).map((name) =>
      label(condition, name),
    ),
  );
  const scope = [...labels, fields('whenUnnamed')];
  // A figure means nothing under another kind or meter.
  if (dryRun.kind !== original.kind || dryRun.meter !== original.meter) return scope;
  const figures = ['capacity', 'amount', 'max', 'period', 'alertAt'].map((name) => fields(name));
  return [...scope, ...figures, fields('refill', 'intervalMs'), fields('per', 'overrides')];
}

/**
 * A dry run with the edits that its original has had since. It keeps only the parts that it was
 * trying: those that differed from the original's when it last set them. Versions come newest first.
 */
export function withLaterEdits(dryRun: Limit, original: Limit, versions: PlanVersion[]): Limit {
  const find = ({ name }: Limit, version?: PlanVersion): Limit | undefined =>
    version?.limits.find((limit) => limit.name === name);

  function wasCopied({ read }: Part): boolean {
    const before = versions.findIndex((version) => {
      const then = find(dryRun, version);
      return !then || !isSame(read(then), read(dryRun));
    });
    const originalThen = find(original, before < 0 ? versions.at(-1) : versions[before - 1]);
    return originalThen !== undefined && isSame(read(originalThen), read(dryRun));
  }

  return partsOf(dryRun, original)
    .filter((part) => !isSame(part.read(dryRun), part.read(original)) && wasCopied(part))
    .reduce((limit, part) => part.copy(original, limit), dryRun);
}
