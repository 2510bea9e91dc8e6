-- A star that ended a scope meant itself, and now takes any ending. [*] keeps its meaning, and a
-- [*] that was there already needs the same care.
CREATE FUNCTION literal_scopes(scopes jsonb) RETURNS jsonb LANGUAGE sql AS $$
  SELECT jsonb_agg(regexp_replace(replace(scope, '[*]', '[[*]]'), '\*$', '[*]') ORDER BY place)
  FROM jsonb_array_elements_text(scopes) WITH ORDINALITY AS listed (scope, place)
$$;

DO $$
DECLARE
  stored record;
BEGIN
  FOR stored IN
    SELECT scope, literal_scopes(jsonb_build_array(scope)) ->> 0 AS written, count(*) AS owners,
      array_to_string((array_agg(id ORDER BY id))[1:20], ', ') AS ids
    FROM (
      SELECT id, allowed_scopes AS scopes FROM plans WHERE deleted_at IS NULL
      UNION ALL SELECT id, allowed_scopes FROM tenants WHERE deleted_at IS NULL
      UNION ALL SELECT id, to_jsonb(scopes) FROM keys WHERE deleted_at IS NULL
    ) AS holders, jsonb_array_elements_text(scopes) AS scope
    WHERE scopes::text LIKE '%*%' AND scope ~ '\*$|\[\*\]'
    GROUP BY scope
  LOOP
    RAISE WARNING 'The scope % is now written %, and grants what it did. Remove the brackets to let a last * take any ending. It is in: %',
      stored.scope, stored.written,
      stored.ids || CASE WHEN stored.owners > 20 THEN ' and ' || stored.owners - 20 || ' more' ELSE '' END;
  END LOOP;
END $$;

UPDATE plans SET allowed_scopes = literal_scopes(allowed_scopes) WHERE allowed_scopes::text LIKE '%*%';
UPDATE tenants SET allowed_scopes = literal_scopes(allowed_scopes) WHERE allowed_scopes::text LIKE '%*%';
UPDATE keys SET scopes = ARRAY(SELECT jsonb_array_elements_text(literal_scopes(to_jsonb(scopes))))
WHERE scopes::text LIKE '%*%';
UPDATE portal_sessions
SET key_terms = jsonb_set(key_terms, '{scopes}', literal_scopes(key_terms -> 'scopes'))
WHERE key_terms ->> 'scopes' LIKE '%*%';

DROP FUNCTION literal_scopes;
