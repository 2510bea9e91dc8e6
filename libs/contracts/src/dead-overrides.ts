import type { Condition } from './label';
import { matchesAny, onlyValueOf, takesAllOf } from './label-patterns';
import type { Limit } from './limit';

/** Of one limit's patterns with each other. Past it, an override gets the benefit of the doubt. */
const MAX_COMPARISONS = 200_000;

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

/** The overrides of a limit that can never match from `nowMs` on, and why. */
export function deadOverrides(limit: Limit, nowMs: number): DeadOverride[] {
  const overrides: Override[] = limit.overrides ?? [];
  let comparisons = 0;

  const takes = (wide: Condition, narrow: Condition): boolean =>
    Object.entries(wide).every(
      ([name, patterns]) =>
        Object.hasOwn(narrow, name) &&
        narrow[name]!.every(
          (pattern) =>
            (comparisons += patterns.length) <= MAX_COMPARISONS &&
            takesAllOf(name, patterns, pattern),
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

  return overrides.flatMap((override, index): DeadOverride[] => {
    const dead = (field: keyof Override, cause: string): DeadOverride[] => [
      { index, field, message: `Can never match, as ${cause}` },
    ];
    if (endOf(override) <= nowMs) return dead('until', 'its time has passed. Remove it');
    const { when = {}, unless } = limit;
    if (isOutside(when, override) || (unless && takes(unless, override.when))) {
      return dead('when', 'the limit does not apply to these labels');
    }
    const outlasting = overrides.slice(0, index).filter((other) => endOf(other) >= endOf(override));
    return areTaking(outlasting, override)
      ? dead('when', 'earlier overrides take all its calls. Put it before them')
      : [];
  });
}
