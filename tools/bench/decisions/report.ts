export interface Sample {
  perSecond: number;
  /** CPU microseconds per decision. */
  cpu: { server: number; redis: number; postgres: number };
}

/** By scenario. */
export type Round = Record<string, Sample>;

/** Each server's p99 in one round, in milliseconds. */
export type Tails = Record<'weir' | 'flexible', number>;

/** A scenario, what it is measured against, and the least ratio that will do. */
const TARGETS: [string, string, number][] = [
  ['check', 'flexible', 1.3],
  ['check', 'throttler', 1.3],
  ['batch', 'flexible', 7],
  ['compact', 'flexible', 10],
  ['sdkHot', 'libraryHot', 20],
  ['sdkMany', 'library', 2],
  ['pairs', 'sdk', 0.25],
  ['labelled', 'check', 0.75],
  ['chain', 'separate', 1],
  ['priced', 'unpriced', 0.9],
  ['sdk', 'fetch', 5],
  ['gate', 'check', 0.9],
  ['hot', 'check', 0.9],
  ['refused', 'check', 0.9],
  ['large', 'small', 0.8],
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
    ['Measure', 'Against', 'Ratio', 'Target', 'Met'],
    ...TARGETS.filter(([name, base]) => roundsWith(name, base)).map(([name, base, target]) => {
      const ratios = roundsWith(name, base).map(
        (round) => round[name].perSecond / round[base].perSecond,
      );
      return [
        titles[name].title,
        titles[base].title,
        withSpread(ratios, 2),
        String(target),
        median(ratios) >= target ? 'yes' : 'no',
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
