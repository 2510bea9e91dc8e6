import {
  balanceValue,
  type Condition,
  ConditionIndex,
  isAmbiguousPath,
  labelOf,
  type Labels,
  type Limit,
  meets,
  readingsOf,
} from '@weir/contracts';

interface Override {
  when: Condition;
  until?: string;
}

const indexes = new WeakMap<Override[], ConditionIndex<Override & { place: number }>>();

/** The labels under each spelling that a condition may match. */
function spellingsOf(labels: Labels): Labels[] {
  const path = labelOf(labels, 'path');
  if (path === undefined || !isAmbiguousPath(path)) return [labels];
  const paths = [readingsOf(path)[0]!, balanceValue('path', path)];
  return paths.map((spelling) => ({ ...labels, path: spelling }));
}

/** The place of the first override that matches, or -1, in a time that their number does not set. */
export function overrideIndex(limit: Limit, labels: Labels | undefined, nowMs: number): number {
  const overrides: Override[] | undefined = limit.overrides;
  if (!overrides || !labels) return -1;
  let index = indexes.get(overrides);
  if (!index) {
    index = new ConditionIndex(overrides.map(({ when, until }, place) => ({ when, until, place })));
    indexes.set(overrides, index);
  }
  let first = -1;
  for (const spelling of spellingsOf(labels)) {
    for (const { when, until, place } of index.candidates(spelling)) {
      if ((first >= 0 && place >= first) || (until && nowMs >= Date.parse(until))) continue;
      if (meets(labels, when, 'balance')) first = place;
    }
  }
  return first;
}
