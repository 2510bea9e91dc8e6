ALTER TABLE "journal_cursors" RENAME COLUMN "shard" TO "source";
ALTER TABLE "journal_cursors" DROP COLUMN "updated_at",
  ADD COLUMN "head_seq" BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN "head_stamp" BIGINT NOT NULL DEFAULT 0;

ALTER TABLE "unreadable_entries" DROP CONSTRAINT "unreadable_entries_pkey",
  ADD COLUMN "sender" TEXT NOT NULL DEFAULT '',
  ADD CONSTRAINT "unreadable_entries_pkey" PRIMARY KEY ("shard", "epoch", "seq", "sender");

CREATE TABLE "journal" (
    "epoch" BIGINT NOT NULL,
    "seq" BIGINT NOT NULL,
    "stamp" BIGINT NOT NULL,
    "number" BIGINT NOT NULL,
    "ordinal" BIGINT NOT NULL,
    "degraded" BOOLEAN NOT NULL,
    "shard" TEXT NOT NULL,
    "sender" TEXT NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "journal_pkey" PRIMARY KEY ("shard","epoch","seq","sender")
);
-- A row lives for a second, so compressing it would only delay its answers.
ALTER TABLE "journal" ALTER COLUMN "bytes" SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);

CREATE TABLE "sealed_epochs" (
    "shard" TEXT NOT NULL,
    "epoch" BIGINT NOT NULL,

    CONSTRAINT "sealed_epochs_pkey" PRIMARY KEY ("shard","epoch")
);

CREATE TABLE "abandoned_batches" (
    "sender" TEXT NOT NULL,
    "number" BIGINT NOT NULL,
    "shard" TEXT,
    "bytes" BYTEA,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "abandoned_batches_pkey" PRIMARY KEY ("sender","number")
);

CREATE TABLE "calls" (
    "at_ms" BIGINT NOT NULL,
    "keep_until_ms" BIGINT NOT NULL,
    "expires_at_ms" BIGINT,
    "id" TEXT COLLATE "C" NOT NULL,
    "state" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "key_id" TEXT,
    "cost" JSON NOT NULL,
    "labels" JSON,
    "memo_id" TEXT,
    "details" JSON NOT NULL,

    CONSTRAINT "calls_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "calls_keep_until_ms_idx" ON "calls"("keep_until_ms");
CREATE INDEX "calls_open_by_tenant_idx" ON "calls"("tenant_id", "expires_at_ms") WHERE (state = 'open'::text);
CREATE INDEX "calls_open_by_expiry_idx" ON "calls"("expires_at_ms") WHERE (state = 'open'::text);

CREATE TABLE "call_memos" (
    "id" TEXT NOT NULL,
    "memo" TEXT NOT NULL,
    "keep_until_ms" BIGINT NOT NULL,

    CONSTRAINT "call_memos_pkey" PRIMARY KEY ("id")
);

CREATE FUNCTION cursor_has(of_source text, of_epoch bigint, place bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM journal_cursors
    WHERE source = of_source AND epoch = of_epoch AND (seq >= place OR place = ANY (beyond)));
END $$;

-- Commits journal entries, each a part of `contents`, and answers the places of those that are void.
-- An entry is void if its epoch is sealed, Postgres lacks it, and none of its calls was answered.
-- An entry that is of another history than those before it seals its epoch.
CREATE FUNCTION commit_entries(entries json, contents bytea) RETURNS SETOF integer
LANGUAGE plpgsql AS $$
DECLARE
  entry record;
  known record;
BEGIN
  -- A recovery takes it exclusively, and so waits for the commits in flight.
  PERFORM pg_advisory_xact_lock_shared(7270802);
  -- Rivals for one place take turns, so that the later sees the earlier. In order, against deadlock.
  PERFORM pg_advisory_xact_lock(hashtext(shard), (seq % 2147483647)::integer)
  FROM json_to_recordset(entries) AS sent(shard text, seq bigint, "isAnswered" boolean)
  WHERE NOT "isAnswered" ORDER BY shard, seq;
  FOR entry IN SELECT * FROM json_to_recordset(entries) AS sent(
    place integer, start integer, length integer, "isAnswered" boolean, shard text, epoch bigint,
    seq bigint, stamp bigint, "previousStamp" bigint, sender text, number bigint, ordinal bigint,
    degraded boolean)
  LOOP
    -- One statement, so that a fold cannot come between what it reads.
    WITH rivals AS (
      SELECT sender FROM journal WHERE shard = entry.shard AND epoch = entry.epoch AND seq = entry.seq
    ), heads AS (
      (SELECT seq, stamp FROM journal WHERE shard = entry.shard AND epoch = entry.epoch
       ORDER BY seq DESC LIMIT 1)
      UNION ALL
      SELECT head_seq, head_stamp FROM journal_cursors
      WHERE source = entry.shard AND epoch = entry.epoch
    )
    SELECT
      EXISTS (SELECT FROM rivals WHERE sender = entry.sender)
        OR cursor_has(entry.sender, entry.epoch, entry.ordinal) AS is_stored,
      EXISTS (SELECT FROM shards WHERE name = entry.shard AND epoch = entry.epoch)
        AND NOT EXISTS (SELECT FROM sealed_epochs WHERE shard = entry.shard AND epoch = entry.epoch)
        AS is_open,
      EXISTS (SELECT FROM rivals) OR cursor_has(entry.shard, entry.epoch, entry.seq) OR EXISTS (
        SELECT FROM heads
        WHERE sign(entry.seq - seq) <> sign(entry.stamp - stamp)
          OR sign(entry.seq - 1 - seq) <> sign(entry."previousStamp" - stamp)) AS is_forked
    INTO known;
    CONTINUE WHEN known.is_stored;

    IF known.is_open AND known.is_forked THEN
      INSERT INTO sealed_epochs VALUES (entry.shard, entry.epoch) ON CONFLICT DO NOTHING;
    END IF;
    IF entry."isAnswered" OR entry.degraded OR (known.is_open AND NOT known.is_forked) THEN
      INSERT INTO journal (shard, epoch, seq, stamp, sender, number, ordinal, degraded, bytes)
      VALUES (entry.shard, entry.epoch, entry.seq, entry.stamp, entry.sender, entry.number,
        entry.ordinal, entry.degraded, substring(contents FROM entry.start + 1 FOR entry.length))
      ON CONFLICT DO NOTHING;
    ELSE
      RETURN NEXT entry.place;
    END IF;
  END LOOP;
END $$;
