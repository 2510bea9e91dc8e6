-- A star before a pattern's end meant itself, and is now a wildcard. [*] keeps its meaning.
DO $$
DECLARE
  stored record;
BEGIN
  FOR stored IN
    SELECT DISTINCT owners.id, item->>'name' AS name, pattern #>> '{}' AS pattern
    FROM (
      SELECT id, limits FROM plans WHERE deleted_at IS NULL
      UNION ALL SELECT id, limits FROM tenants WHERE deleted_at IS NULL
      UNION ALL SELECT id, limits FROM keys WHERE deleted_at IS NULL
    ) AS owners,
      jsonb_array_elements(limits) AS item,
      jsonb_path_query(item, 'strict $.** ? (@ like_regex "[*].|^64:ff9b:" flag "s")') AS pattern
    WHERE limits::text ~ '\*(?!")|"64:ff9b:'
  LOOP
    IF stored.pattern ~ '\*.' THEN
      RAISE WARNING 'In limit "%" of %, the pattern % is now written %, and matches what it did. Remove the brackets to let a * stand for any text.',
        stored.name, stored.id, stored.pattern, regexp_replace(stored.pattern, '\*(?=.)', '[*]', 'g');
    ELSE
      RAISE WARNING 'Limit "%" of % names %. NAT64 clients now count as their own addresses, so name those.',
        stored.name, stored.id, stored.pattern;
    END IF;
  END LOOP;
END $$;

-- In limits only a pattern can hold a star, and in JSON one that ends a pattern is before a quote.
UPDATE plans SET limits = regexp_replace(limits::text, '\*(?!")', '[*]', 'g')::jsonb
WHERE limits::text ~ '\*(?!")';
UPDATE plan_versions SET limits = regexp_replace(limits::text, '\*(?!")', '[*]', 'g')::jsonb
WHERE limits::text ~ '\*(?!")';
UPDATE tenants SET limits = regexp_replace(limits::text, '\*(?!")', '[*]', 'g')::jsonb
WHERE limits::text ~ '\*(?!")';
UPDATE keys SET limits = regexp_replace(limits::text, '\*(?!")', '[*]', 'g')::jsonb
WHERE limits::text ~ '\*(?!")';
