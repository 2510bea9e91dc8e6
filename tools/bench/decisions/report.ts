export interface Sample {
  perSecond: number;
  /** CPU microseconds per decision. */
  cpu: { server: number; redis: number; postgres: number };
}

/** By scenario. */
export type Round = Record<string, Sample>;

/** Each server's p99 in one round, in milliseconds. */
export type Tails = Record<'weir' | 'flexible', number>;

/** Each scenario with one that it is measured against. */
const COMPARISONS = [
  ['check', 'flexible'],
  ['background', 'flexible'],
  ['check', 'background'],
  ['check', 'throttler'],
  ['batch', 'flexible'],
  ['compact', 'flexible'],
  ['batch', 'backgroundBatch'],
  ['batch', 'releasedBatch'],
  ['sdkHot', 'libraryHot'],
  ['sdkHot', 'releasedSdkHot'],
  ['sdkMany', 'library'],
  ['sdk', 'fetch'],
  ['pairs', 'sdk'],
  ['pairs', 'releasedPairs'],
  ['labelled', 'check'],
  ['chain', 'separate'],
  ['priced', 'unpriced'],
  ['gate', 'check'],
  ['hot', 'check'],
  ['refused', 'check'],
  ['large', 'small'],
];

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function withSpread(values: number[], digits: number): string {
  const format = (value: number) =>
    value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits });
  if (values.length === 1) return format(values[0]);
  return `${format(median(values))} (${format(Math.min(...values))} to ${format(Math.max(...values))})`;
}

function printTable(rows: string[][]) {
  const [header, ...body] = rows.map((cells) => `| ${cells.join(' | ')} |`);
  console.log(['', header, '| --- '.repeat(rows[0].length) + '|', ...body].join('\n'));
}

export function printRates(rows: [title: string, samples: Sample[]][]) {
  printTable([
    ['Server', 'Decisions a second', 'Server µs', 'Redis µs', 'Postgres µs'],
    ...rows.map(([title, samples]) => [
      title,
      withSpread(
        samples.map(({ perSecond }) => perSecond),
        0,
      ),
      ...['server', 'redis', 'postgres'].map((part) =>
        median(samples.map(({ cpu }) => cpu[part])).toFixed(1),
      ),
    ]),
  ]);
}

/** Medians over the rounds with their range, as Markdown. Each ratio is taken within one round. */
export function printReport(heats: Round[][], titles: Record<string, { title: string }>) {
  const roundsWith = (...names: string[]) =>
    heats.find(([first = {}]) => names.every((name) => name in first));
  printRates(
    Object.entries(titles).map(([name, { title }]) => [
      title,
      roundsWith(name).map((round) => round[name]),
    ]),
  );

  printTable([
    ['Measure', 'Against', 'Ratio of rates', "Ratio of Redis's CPU"],
    ...COMPARISONS.filter((pair) => roundsWith(...pair)).map(([name, base]) => {
      const ratioOf = (figureOf: (sample: Sample) => number) =>
        withSpread(
          roundsWith(name, base).map((round) => figureOf(round[name]) / figureOf(round[base])),
          2,
        );
      return [
        titles[name].title,
        titles[base].title,
        ratioOf(({ perSecond }) => perSecond),
        ratioOf(({ cpu }) => cpu.redis),
      ];
    }),
  ]);
}

export function printTails(rounds: Tails[]) {
  const p99 = (name: keyof Tails) =>
    withSpread(
      rounds.map((round) => round[name]),
      1,
    );
  console.log(
    `\np99 at half of rate-limiter-flexible's maximum: Weir ${p99('weir')} ms, that server ${p99('flexible')} ms`,
  );
}
