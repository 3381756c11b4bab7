-- What a check's result does not speak for, and which token a sign-in came from.

-- They outlast an error, as a later incremental scan builds on them. They count only while there is a result.
ALTER TABLE checks ADD COLUMN caveats text[] NOT NULL DEFAULT '{}';
UPDATE checks k SET caveats = CASE WHEN r.complete THEN '{no_rows}'::text[] ELSE '{partial}' END
FROM (SELECT DISTINCT ON (check_id) * FROM check_results WHERE error IS NULL ORDER BY check_id, container_scan_id DESC) r
WHERE (r.check_id, r.revision) = (k.id, k.revision) AND (NOT r.complete OR r.evaluated = 0 AND k.fields <> '{}');
ALTER TABLE checks ADD COLUMN has_caveat boolean NOT NULL
    GENERATED ALWAYS AS (is_passing IS NOT NULL AND cardinality(caveats) > 0) STORED;
DROP INDEX checks_listed;
CREATE INDEX checks_listed ON checks (container_id, id)
    INCLUDE (status, is_passing, has_error, has_caveat, inferred, owner_id, rule);

ALTER TABLE container_scans
    ADD COLUMN check_count bigint NOT NULL DEFAULT 0,
    ADD COLUMN checks_with_caveats bigint NOT NULL DEFAULT 0;
UPDATE container_scans SET check_count = r.checks, checks_with_caveats = r.in_part
FROM (SELECT container_scan_id, count(*) AS checks, count(*) FILTER (WHERE NOT complete AND error IS NULL) AS in_part
      FROM check_results GROUP BY 1) r
WHERE id = r.container_scan_id;

ALTER TABLE tokens ADD COLUMN parent_id bigint REFERENCES tokens ON DELETE SET NULL;
CREATE INDEX ON tokens (parent_id) WHERE parent_id IS NOT NULL;

-- NULL for a link from the identity provider, which the waiting links would be taken for.
DELETE FROM sign_in_links;
ALTER TABLE sign_in_links ADD COLUMN token_id bigint REFERENCES tokens ON DELETE CASCADE;
