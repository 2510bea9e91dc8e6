import type { UsageQuery } from '@weir/contracts';
import type pg from 'pg';
import { readWidth } from '../../labels/label-facts.sql';
import { tooLarge } from '../../report-output';
import type { Coverage, Window } from './coverage';
import { countsEachLimit, type Grouping, groupingsOf } from './groupings';
import { selectGroups } from './groups.sql';
import { type Cell, type Totals, totalsOf } from './totals';

const MAX_GROUPS = 2_000_000;
const MAX_BYTES = 256_000_000;
const ROWS_PER_FETCH = 1000;
const REMEDY = 'Narrow it by tenant or time, or set top';

type Text = string | null;
type Named = [name: string, externalId: Text] | null;

type GroupRow = [
  groups: number,
  cells: string,
  tenantId: Text,
  tenantName: Text,
  tenantExternalId: Text,
  windowPlace: number | null,
  // An id and its names, for each grouping in turn.
  ...dimensions: (Text | Named)[],
];

const FIRST_DIMENSION = 6;
const idIn = (row: GroupRow, place: number): Text => row[FIRST_DIMENSION + 2 * place] as Text;
const namesIn = (row: GroupRow, place: number): Named =>
  row[FIRST_DIMENSION + 2 * place + 1] as Named;

export interface Group {
  /** One of each for each grouping. */
  ids: Text[];
  names: Text[];
  externalIds: Text[];
  overflow: boolean;
  /** These two are set if it is grouped by tenant or key, and the calls had a tenant. */
  tenant?: { id: string; name: string; externalId: Text };
  window?: Window;
  totals: Totals;
}

function cellsOf(text: string): Cell[] {
  return text.split(',').map((cell) => {
    const [code, meter, degraded, calls, cost] = cell.split(' ');
    return [code!, meter!, degraded === 't', calls!, cost!];
  });
}

/** A report's groups in order. They wait outside the heap, and hold no connection. */
export class Groups implements Iterable<Group> {
  readonly groupings: Grouping[];
  count = 0;
  /** For each grouping, whether any of its groups has one. */
  readonly hasExternalIds: boolean[] = [];
  private readonly batches: Buffer[] = [];
  private readonly countsEachLimit: boolean;

  private constructor(
    private readonly windows: Window[],
    query: UsageQuery,
  ) {
    this.groupings = groupingsOf(query);
    this.countsEachLimit = countsEachLimit(query);
  }

  /** `totals` tells which kinds of cell there are. */
  static async read(
    client: pg.ClientBase,
    coverage: Coverage,
    query: UsageQuery,
    totals: Cell[],
  ): Promise<Groups> {
    const groups = new Groups(coverage.windows, query);
    const byLabel = groups.groupings.some(({ label }) => label);
    const labelWidth = byLabel ? await readWidth(client, coverage) : undefined;
    const { text, values } = selectGroups(coverage, query, totals, labelWidth);
    await client.query('SET LOCAL cursor_tuple_fraction = 1');
    await client.query(`DECLARE report_groups NO SCROLL CURSOR FOR ${text}`, values);
    const fetch = { text: `FETCH ${ROWS_PER_FETCH} FROM report_groups`, rowMode: 'array' } as const;
    for (let bytes = 0; ;) {
      const { rows } = await client.query<GroupRow>(fetch);
      groups.count ||= rows[0]?.[0] ?? 0;
      if (groups.count > MAX_GROUPS) throw tooLarge(MAX_GROUPS, 'groups', REMEDY);
      for (const place of groups.groupings.keys()) {
        groups.hasExternalIds[place] ||= rows.some((row) => namesIn(row, place)?.[1]);
      }
      const batch = Buffer.from(JSON.stringify(rows));
      bytes += batch.length;
      if (bytes > MAX_BYTES) throw tooLarge(MAX_BYTES, 'bytes', REMEDY);
      groups.batches.push(batch);
      if (rows.length < ROWS_PER_FETCH) return groups;
    }
  }

  *[Symbol.iterator](): Generator<Group> {
    for (const batch of this.batches) {
      for (const row of JSON.parse(batch.toString()) as GroupRow[]) yield this.groupOf(row);
    }
  }

  private groupOf(row: GroupRow): Group {
    const [, cells, id, name, externalId, place] = row;
    const ids = this.groupings.map((_, at) => idIn(row, at));
    return {
      ids: ids.map((id) => id || null),
      names: ids.map((id, at) => namesIn(row, at)?.[0] ?? (id || null)),
      externalIds: ids.map((_, at) => namesIn(row, at)?.[1] ?? null),
      overflow: ids.includes(null),
      tenant: id ? { id, name: name!, externalId: externalId ?? null } : undefined,
      window: id ? this.windows[place!] : undefined,
      totals: totalsOf(cellsOf(cells), this.countsEachLimit),
    };
  }
}
