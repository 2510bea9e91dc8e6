import type { ClientBase, Pool } from 'pg';
import { lockOf } from '../../platform/postgres/locks';
import { inTransaction } from '../../platform/postgres/transaction';
import {
  type Handover,
  type JournalStore,
  PAGE_BYTES,
  PAGE_ENTRIES,
  type StoredEntry,
} from './journal-store';

/** A process folds its own degraded entries, so others take only those that it seems to have left. */
export const IS_FOLDABLE = `(NOT degraded OR stamp < (extract(epoch FROM now()) - 2) * 1e6)`;

const TAKE_PAGE = `
  WITH first AS (
    SELECT ctid, epoch, seq, length(bytes) FROM journal WHERE shard = $1 AND ${IS_FOLDABLE}
    ORDER BY epoch, seq LIMIT ${PAGE_ENTRIES}
  ), sized AS (
    SELECT ctid, sum(length) OVER (ORDER BY epoch, seq) - length AS before FROM first
  ), taken AS (
    DELETE FROM journal
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM sized WHERE before < ${PAGE_BYTES})) RETURNING *
  ), abandoned AS (
    UPDATE abandoned_batches AS batch SET shard = taken.shard, bytes = taken.bytes FROM taken
    WHERE batch.sender = taken.sender AND batch.number = taken.number
  )
  SELECT shard, epoch::float8, seq::float8, stamp::float8, sender, number::float8, ordinal::float8,
    degraded, bytes
  FROM taken ORDER BY epoch, seq`;

/** The journal in Postgres, which is also what notices that Redis has gone back in time. */
export class JournalTable implements JournalStore {
  constructor(private readonly pool: Pool) {}

  async write(handovers: Handover[]): Promise<number[]> {
    let end = 0;
    const described = handovers.map(({ entry: { bytes, ...entry }, isAnswered }, place) => {
      const start = end;
      end += bytes.length;
      return { ...entry, isAnswered, place, start, length: bytes.length };
    });
    const { rows } = await this.pool.query<{ place: number }>(
      'SELECT commit_entries($1, $2) AS place',
      [JSON.stringify(described), Buffer.concat(handovers.map(({ entry }) => entry.bytes))],
    );
    return rows.map(({ place }) => place);
  }

  async *pages(client: ClientBase, shard: string): AsyncGenerator<StoredEntry[]> {
    for (let isFull = true; isFull;) {
      const { rows } = await client.query<StoredEntry>(TAKE_PAGE, [shard]);
      const size = rows.reduce((sum, { bytes }) => sum + bytes.length, 0);
      isFull = rows.length === PAGE_ENTRIES || size >= PAGE_BYTES;
      yield rows;
    }
  }
}

export const SEAL_EPOCH = 'INSERT INTO sealed_epochs VALUES ($1, $2) ON CONFLICT DO NOTHING';

/** Once this resolves, the table has every entry of the epoch that is answered after its commit. */
export function sealEpoch(pool: Pool, shard: string, epoch: number): Promise<unknown> {
  return inTransaction(pool, async (client) => {
    await client.query(lockOf('commits'));
    await client.query(SEAL_EPOCH, [shard, epoch]);
  });
}
