import type { Condition, Labels } from '@weir/contracts';

/** A label, or a label's patterns, as typed. */
export interface LabelRow {
  name: string;
  value: string;
}

const PATTERN =
  /\s*(?:("(?:[ !#-[\]-\u{10ffff}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")\s*|([^,]*))(?:,|$)/gu;

/** A pattern that commas and trimming would break stands in quotes. */
function joinPatterns(patterns: string[]): string {
  return patterns
    .map((pattern) => (/^[\s"]|\s$|[,\p{Cc}]/u.test(pattern) ? JSON.stringify(pattern) : pattern))
    .join(', ');
}

function splitPatterns(text: string): string[] {
  return [...text.matchAll(PATTERN)]
    .map(([, quoted, plain]) => (quoted ? (JSON.parse(quoted) as string) : plain!.trim()))
    .filter(Boolean);
}

export function rowsOfLabels(labels: Labels = {}): LabelRow[] {
  return Object.entries(labels).map(([name, value]) => ({ name, value }));
}

export function rowsOfCondition(condition: Condition = {}): LabelRow[] {
  return Object.entries(condition).map(([name, patterns]) => ({
    name,
    value: joinPatterns(patterns),
  }));
}

/** Undefined if every row is empty. */
export function readLabels(
  rows: LabelRow[],
  fail: (message: string) => void,
  noun: string = 'label',
): Labels | undefined {
  const entries = rows
    .map(({ name, value }) => [name.trim(), value] as const)
    .filter(([name, value]) => name || value);
  entries.forEach(([name, value], index) => {
    if (!name || !value.trim()) fail(`Give each ${noun} a name and a value`);
    else if (entries.findIndex(([other]) => other === name) < index) fail(`Name ${name} only once`);
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function readCondition(
  rows: LabelRow[],
  fail: (message: string) => void,
): Condition | undefined {
  const labels = readLabels(rows, fail);
  return (
    labels &&
    Object.fromEntries(Object.entries(labels).map(([name, text]) => [name, splitPatterns(text)]))
  );
}
