import type { Condition, Labels } from '@weir/contracts';

const PATTERNS_NAMED = 3;

export const allOf = (parts: string[]): string => new Intl.ListFormat('en-GB').format(parts);
export const anyOf = (parts: string[]): string =>
  new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(parts);

/** "user u_81 and model large-2". */
export function describeLabels(labels: Labels = {}): string {
  return allOf(Object.entries(labels).map(([name, value]) => `${name} ${value}`));
}

/** "model is large-* or xl and user is given". Unless `inFull`, long lists are counted. */
export function describeCondition(condition: Condition, inFull: boolean = false): string {
  return Object.entries(condition)
    .map(([name, patterns]) => {
      if (patterns.includes('*')) return `${name} is given`;
      if (patterns.length === 0) return `${name} is one that the platform has named`;
      if (inFull || patterns.length <= PATTERNS_NAMED + 1) return `${name} is ${anyOf(patterns)}`;
      const others = `${patterns.length - PATTERNS_NAMED} others`;
      return `${name} is ${anyOf([...patterns.slice(0, PATTERNS_NAMED), others])}`;
    })
    .join(' and ');
}
