-- Label usage had a row for each meter, each with its own copy of the labels.
ALTER TABLE "label_deltas" RENAME TO "earlier_deltas";
ALTER TABLE "label_quarters" RENAME TO "earlier_quarters";
ALTER TABLE "label_days" RENAME TO "earlier_days";
ALTER TABLE "earlier_quarters" DROP CONSTRAINT "label_quarters_pkey";
ALTER TABLE "earlier_days" DROP CONSTRAINT "label_days_pkey";
DROP INDEX "label_days_start_idx";
DROP TABLE "label_sets";

CREATE TABLE "label_nodes" (
    "day_start" TIMESTAMPTZ(3) NOT NULL,
    "hash" BIGINT NOT NULL,
    "branches" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "label_nodes_pkey" PRIMARY KEY ("day_start","hash")
);

CREATE TABLE "label_tenants" (
    "no" SERIAL NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "meters" TEXT[],

    CONSTRAINT "label_tenants_pkey" PRIMARY KEY ("no")
);

CREATE TABLE "label_outcomes" (
    "id" SERIAL NOT NULL,
    "tenant_no" INTEGER NOT NULL,
    "digest" UUID NOT NULL,
    "plan_version" INTEGER NOT NULL,
    "degraded" BOOLEAN NOT NULL,
    "key_id" TEXT NOT NULL,
    "plan_id" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "limit_name" TEXT NOT NULL,
    "limit_plan_id" TEXT NOT NULL,
    "meter" TEXT NOT NULL,

    CONSTRAINT "label_outcomes_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "label_sets" (
    "id" BIGSERIAL NOT NULL,
    "used_until" TIMESTAMPTZ(3) NOT NULL,
    "digest" UUID NOT NULL,
    "tenant_no" INTEGER NOT NULL,
    "labels" JSONB,

    CONSTRAINT "label_sets_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "label_deltas" (
    "start" TIMESTAMPTZ(3) NOT NULL,
    "day_start" TIMESTAMPTZ(3) NOT NULL,
    "day_finish" TIMESTAMPTZ(3) NOT NULL,
    "set_id" BIGINT NOT NULL,
    "calls" BIGINT NOT NULL,
    "tenant_no" INTEGER NOT NULL,
    "outcome_id" INTEGER NOT NULL,
    "costs" DECIMAL(38,0)[]
);

-- Running rows are updated every minute: room on the page keeps that out of the indexes.
CREATE TABLE "label_quarters" (
    "start" TIMESTAMPTZ(3) NOT NULL,
    "set_id" BIGINT NOT NULL,
    "calls" BIGINT NOT NULL,
    "tenant_no" INTEGER NOT NULL,
    "outcome_id" INTEGER NOT NULL,
    "costs" DECIMAL(38,0)[]
) WITH (fillfactor = 85);

CREATE TABLE "label_days" (
    "start" TIMESTAMPTZ(3) NOT NULL,
    "finish" TIMESTAMPTZ(3) NOT NULL,
    "set_id" BIGINT NOT NULL,
    "calls" BIGINT NOT NULL,
    "tenant_no" INTEGER NOT NULL,
    "outcome_id" INTEGER NOT NULL,
    "costs" DECIMAL(38,0)[]
) WITH (fillfactor = 85);

-- Adds two lists of costs, place by place.
CREATE FUNCTION add_costs(total numeric[], costs numeric[]) RETURNS numeric[]
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    FOR place IN 1..cardinality(costs) LOOP
        CONTINUE WHEN costs[place] IS NULL;
        total[place] := coalesce(total[place], 0) + costs[place];
    END LOOP;
    RETURN total;
END $$;

CREATE AGGREGATE sum_costs(numeric[]) (SFUNC = add_costs, STYPE = numeric[]);

CREATE VIEW "earlier_rows" AS
SELECT *, CASE WHEN meter = '' THEN '' ELSE 'permits' END AS counted_under FROM (
    SELECT 'delta' AS kind, start, day_start, day_finish AS finish, tenant_id, key_id, plan_id, code,
        limit_name, limit_plan_id, plan_version, degraded, meter, calls, cost, labels
    FROM "earlier_deltas"
    UNION ALL SELECT 'quarter', start, start, start + interval '15 minutes', tenant_id, key_id, plan_id,
        code, limit_name, limit_plan_id, plan_version, degraded, meter, calls, cost, labels
    FROM "earlier_quarters"
    UNION ALL SELECT 'day', start, start, finish, tenant_id, key_id, plan_id, code,
        limit_name, limit_plan_id, plan_version, degraded, meter, calls, cost, labels
    FROM "earlier_days"
) stored;

INSERT INTO "label_tenants" (tenant_id, meters)
SELECT tenant_id,
    coalesce(array_agg(meter ORDER BY uses DESC, meter) FILTER (WHERE meter NOT IN ('', 'permits')), '{}')
FROM (SELECT tenant_id, meter, count(*) AS uses FROM "earlier_rows" GROUP BY 1, 2) used
GROUP BY tenant_id;

-- Both digests are those that books/labels works out.
INSERT INTO "label_outcomes"
    (tenant_no, key_id, plan_id, code, limit_name, limit_plan_id, plan_version, degraded, meter, digest)
SELECT no, key_id, plan_id, code, limit_name, limit_plan_id, plan_version, degraded, counted_under,
    left(encode(sha256(convert_to(concat_ws(' ', tenant_id, key_id, plan_id, code, limit_name,
        limit_plan_id, plan_version, degraded::text, counted_under), 'UTF8')), 'hex'), 32)::uuid
FROM (
    SELECT DISTINCT tenant_id, key_id, plan_id, code, limit_name, limit_plan_id, plan_version, degraded,
        counted_under
    FROM "earlier_rows"
) outcomes JOIN "label_tenants" USING (tenant_id);

INSERT INTO "label_sets" (tenant_no, labels, used_until, digest)
SELECT no, labels, used_until, left(encode(sha256(convert_to(tenant_id || ' ' || coalesce((
    SELECT '{' || string_agg('"' || key || '":' || to_json(value), ',' ORDER BY key COLLATE "C") || '}'
    FROM jsonb_each_text(labels)), ''), 'UTF8')), 'hex'), 32)::uuid
FROM (SELECT tenant_id, labels, max(finish) AS used_until FROM "earlier_rows" GROUP BY 1, 2) sets
    JOIN "label_tenants" USING (tenant_id);

ANALYZE "label_tenants", "label_outcomes", "label_sets";

CREATE VIEW "later_rows" AS
SELECT kind, start, day_start, finish, s.id AS set_id, sum(calls) AS calls, t.no, o.id AS outcome_id,
    sum_costs(array_fill(NULL::numeric, ARRAY[coalesce(array_position(meters, e.meter), 0)]) || cost) AS costs
FROM "earlier_rows" e JOIN "label_tenants" t USING (tenant_id)
    JOIN "label_sets" s ON s.tenant_no = t.no AND coalesce(s.labels, '{}') = coalesce(e.labels, '{}')
    JOIN "label_outcomes" o ON
        (o.tenant_no, o.key_id, o.plan_id, o.code, o.limit_name, o.limit_plan_id, o.plan_version, o.degraded, o.meter)
        = (t.no, e.key_id, e.plan_id, e.code, e.limit_name, e.limit_plan_id, e.plan_version, e.degraded, counted_under)
GROUP BY kind, start, day_start, finish, s.id, t.no, o.id;

-- Tables without statistics would otherwise be looped over.
SET LOCAL enable_nestloop = off;

INSERT INTO "label_deltas"
SELECT start, day_start, finish, set_id, calls, no, outcome_id, costs FROM "later_rows" WHERE kind = 'delta';
INSERT INTO "label_quarters"
SELECT start, set_id, calls, no, outcome_id, costs FROM "later_rows" WHERE kind = 'quarter' ORDER BY start, no;
INSERT INTO "label_days"
SELECT start, finish, set_id, calls, no, outcome_id, costs FROM "later_rows" WHERE kind = 'day'
ORDER BY start, no, set_id;

SET LOCAL enable_nestloop TO DEFAULT;

DROP VIEW "later_rows", "earlier_rows";
DROP TABLE "earlier_deltas", "earlier_quarters", "earlier_days";

ALTER TABLE "label_quarters" ADD CONSTRAINT "label_quarters_pkey" PRIMARY KEY ("start","tenant_no","outcome_id","set_id");
ALTER TABLE "label_days" ADD CONSTRAINT "label_days_pkey" PRIMARY KEY ("tenant_no","start","set_id","outcome_id");
CREATE INDEX "label_days_start_idx" ON "label_days"("start");
CREATE UNIQUE INDEX "label_tenants_tenant_id_key" ON "label_tenants"("tenant_id");
CREATE UNIQUE INDEX "label_outcomes_digest_key" ON "label_outcomes"("digest");
CREATE INDEX "label_outcomes_tenant_no_idx" ON "label_outcomes"("tenant_no");
CREATE UNIQUE INDEX "label_sets_digest_key" ON "label_sets"("digest");
CREATE INDEX "label_sets_tenant_no_used_until_idx" ON "label_sets"("tenant_no", "used_until");
