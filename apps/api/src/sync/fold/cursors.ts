import { DAY_MS } from '@weir/contracts';
import type { JournalPosition } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import type { StoredEntry } from '../journal/journal-store';

const KEEP_CURSORS_US = 90 * DAY_MS * 1000;

/** Which entries of one epoch are folded: all up to `seq`, and some beyond. */
class Cursor {
  seq = 0;
  readonly beyond = new Set<number>();
  headSeq = 0;
  headStamp = 0;

  constructor(
    readonly source: string,
    readonly epoch: number,
  ) {}

  /** False if it was there already. */
  add(place: number, stamp: number): boolean {
    if (place <= this.seq || this.beyond.has(place)) return false;
    this.beyond.add(place);
    while (this.beyond.delete(this.seq + 1)) this.seq += 1;
    if (place > this.headSeq) [this.headSeq, this.headStamp] = [place, stamp];
    return true;
  }
}

type Row = Omit<Cursor, 'add' | 'beyond'> & { beyond: number[] };

/**
 * A fold's cursors. A sender's says whether an entry has been counted. The shard's says how far
 * its journal is whole, which no single sender's can.
 */
export class Cursors {
  private readonly byId = new Map<string, Cursor>();

  constructor(
    private readonly client: ClientBase,
    private readonly shard: string,
  ) {}

  /** Reads those that some entries need. */
  async load(entries: Pick<StoredEntry, 'sender' | 'epoch'>[]): Promise<void> {
    const added: Cursor[] = [];
    for (const { sender, epoch } of entries) {
      for (const source of [sender, this.shard]) {
        if (this.of(source, epoch)) continue;
        added.push(new Cursor(source, epoch));
        this.byId.set(`${source} ${epoch}`, added.at(-1)!);
      }
    }
    if (added.length === 0) return;
    const { rows } = await this.client.query<Row>(
      `SELECT source, epoch::float8, seq::float8, beyond::float8[], head_seq::float8 AS "headSeq",
         head_stamp::float8 AS "headStamp"
       FROM journal_cursors WHERE (source, epoch) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))`,
      [added.map(({ source }) => source), added.map(({ epoch }) => epoch)],
    );
    for (const row of rows) {
      Object.assign(this.of(row.source, row.epoch), { ...row, beyond: new Set(row.beyond) });
    }
  }

  of(source: string, epoch: number): Cursor {
    return this.byId.get(`${source} ${epoch}`)!;
  }

  async write(): Promise<void> {
    const cursors = [...this.byId.values()].filter(({ headSeq }) => headSeq > 0);
    await this.client.query(
      `INSERT INTO journal_cursors (source, epoch, seq, beyond, head_seq, head_stamp)
       SELECT * FROM json_to_recordset($1) AS sent(
         source text, epoch bigint, seq bigint, beyond bigint[], "headSeq" bigint, "headStamp" bigint)
       ON CONFLICT (source, epoch) DO UPDATE SET seq = excluded.seq, beyond = excluded.beyond,
         head_seq = excluded.head_seq, head_stamp = excluded.head_stamp`,
      [JSON.stringify(cursors.map((cursor) => ({ ...cursor, beyond: [...cursor.beyond] })))],
    );
  }
}

/**
 * Drops the cursors that have stood still while the journal moved on by 90 days, so time without a
 * fold does not count. An entry that comes later still is folded, as a cursor only tells repeats.
 * Shards' current cursors stay, and so do those of earlier formats, which have no stamp.
 */
export async function pruneCursors(pool: Pool): Promise<void> {
  await pool.query(
    `DELETE FROM journal_cursors AS cursor
     WHERE head_stamp > 0 AND head_stamp < (
         SELECT least(max(head_stamp), extract(epoch FROM now()) * 1e6) - $1 FROM journal_cursors)
       AND (source, epoch) NOT IN (SELECT name, epoch FROM shards)
       AND NOT EXISTS (SELECT FROM journal WHERE sender = source AND epoch = cursor.epoch)`,
    [KEEP_CURSORS_US],
  );
}

/** How much of a shard's current epoch is in the books. */
export async function foldedThrough(pool: Pool, shard: string): Promise<JournalPosition> {
  const { rows } = await pool.query<JournalPosition>(
    `SELECT shards.epoch::float8, coalesce(seq, 0)::float8 AS seq FROM shards
     LEFT JOIN journal_cursors AS cursor ON source = name AND cursor.epoch = shards.epoch
     WHERE name = $1`,
    [shard],
  );
  return rows[0] ?? { epoch: 0, seq: 0 };
}
