import type { Condition } from './label';
import { matchesAny, onlyValueOf, takesAllOf } from './label-patterns';
import type { Limit } from './limit';

/** Of one limit's patterns with each other. Past it, an override gets the benefit of the doubt. */
const MAX_COMPARISONS = 50_000;

interface Override {
  when: Condition;
  until?: string;
}

export interface DeadOverride {
  index: number;
  field: keyof Override;
  message: string;
}

const endOf = ({ until }: Override): number => (until ? Date.parse(until) : Infinity);

function isOutside(limitWhen: Condition, { when }: Override): boolean {
  return Object.entries(when).some(
    ([name, patterns]) =>
      Object.hasOwn(limitWhen, name) &&
      patterns.every((pattern) => {
        const value = onlyValueOf(name, pattern);
        return value !== undefined && !matchesAny(name, limitWhen[name]!, value, 'any');
      }),
  );
}

/**
 * For each override of a limit in turn, why it can never match from `nowMs` on, or undefined. They
 * come one by one, as all of them can take long.
 */
export function* deadOverrides(limit: Limit, nowMs: number): Generator<DeadOverride | undefined> {
  const overrides: Override[] = limit.overrides ?? [];
  const endsMs = overrides.map(endOf);
  let comparisons = 0;
  const tests = new Map<string, Map<string, (patterns: string[]) => boolean>>();

  function testOf(name: string, pattern: string): (patterns: string[]) => boolean {
    if (!tests.has(name)) tests.set(name, new Map());
    const ofLabel = tests.get(name)!;
    if (!ofLabel.has(pattern)) ofLabel.set(pattern, takesAllOf(name, pattern));
    return ofLabel.get(pattern)!;
  }

  const takes = (wide: Condition, narrow: Condition): boolean =>
    Object.entries(wide).every(
      ([name, patterns]) =>
        Object.hasOwn(narrow, name) &&
        narrow[name]!.every(
          (pattern) =>
            (comparisons += patterns.length) <= MAX_COMPARISONS && testOf(name, pattern)(patterns),
        ),
    );

  /** Each of one label's patterns may be taken by another of them. */
  const areTaking = (others: Override[], { when }: Override): boolean =>
    Object.entries(when).some(([name, patterns]) =>
      patterns.every((pattern) => {
        const part = { ...when, [name]: [pattern] };
        return others.some((other) => takes(other.when, part));
      }),
    );

  function judge(override: Override, index: number): DeadOverride | undefined {
    const dead = (field: keyof Override, cause: string): DeadOverride => ({
      index,
      field,
      message: `Can never match, as ${cause}`,
    });
    if (endsMs[index]! <= nowMs) return dead('until', 'its time has passed. Remove it');
    const { when = {}, unless } = limit;
    if (isOutside(when, override) || (unless && takes(unless, override.when))) {
      return dead('when', 'the limit does not apply to these labels');
    }
    if (comparisons > MAX_COMPARISONS) return undefined;
    const outlasting = overrides.filter((_, at) => at < index && endsMs[at]! >= endsMs[index]!);
    return areTaking(outlasting, override)
      ? dead('when', 'earlier overrides take all its calls. Put it before them')
      : undefined;
  }

  for (const [index, override] of overrides.entries()) yield judge(override, index);
}
