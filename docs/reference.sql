-- Prints reference.md from the catalog: scripts/with-server psql -Xq -f docs/reference.sql >docs/reference.md
-- A function, type, argument or column dates from the first release whose install script names it.
\set ON_ERROR_STOP on
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE;
LOAD 'pg_shoal';
\set first `cat test/upgrade/0.1.0/pg_shoal--0.1.0.sql`
\set second `cat sql/extension/pg_shoal--0.2.0.sql`
CREATE TEMP TABLE scripts (release, script) AS VALUES ('0.1.0', :'first'), ('0.2.0', :'second');

CREATE FUNCTION pg_temp.since(object text, part text DEFAULT '') RETURNS text
RETURN coalesce((SELECT min(release) FROM scripts WHERE script ~ format('CREATE \w+ %s\M[^;]*\m%s', object, part)),
                (SELECT extversion FROM pg_extension WHERE extname = 'pg_shoal'));

-- A name belongs to the first topic whose pattern it matches.
CREATE TEMP TABLE topics (place, title, pattern) AS VALUES
    (1, 'Spatial joins', '^st_gpu_(intersects|dwithin|contains|within|covers)$'),
    (2, 'Matching layers', 'cocluster|overlaps|components|change|line_matches'),
    (3, 'Clusters and neighbours', 'dbscan|kdistance|knn'),
    (4, 'Hidden Markov models', '^hmm_'),
    (5, 'Map matching', 'mapmatch|^road_'),
    (6, 'Administration', '');

CREATE TEMP VIEW members AS
SELECT classid, objid FROM pg_depend JOIN pg_extension ON refobjid = pg_extension.oid
WHERE extname = 'pg_shoal' AND deptype = 'e';

CREATE TEMP TABLE entries AS
SELECT proname::text AS name, oid, obj_description(oid, 'pg_proc') AS comment, proargnames AS parts,
       format('%s(%s)%s RETURNS %s', proname, pg_get_function_arguments(oid), CASE prokind WHEN 'w' THEN ' OVER (...)' END,
              pg_get_function_result(oid)) AS signature,
       CASE prokind WHEN 'w' THEN 'Window function' WHEN 'a' THEN 'Aggregate' ELSE 'Function' END AS kind
FROM pg_proc JOIN members ON (classid, objid) = (tableoid, oid)
WHERE coalesce(obj_description(oid, 'pg_proc'), '') !~ '^(internal to|I/O|implementation of|less-equal)'
UNION ALL
SELECT typname, oid, obj_description(oid, 'pg_type'), parts, concat(typname, ' (' || fields || ')'), 'Type'
FROM pg_type JOIN members ON (classid, objid) = (tableoid, oid),
     LATERAL (SELECT array_agg(attname::text ORDER BY attnum) AS parts,
                     string_agg(attname || ' ' || format_type(atttypid, NULL), ', ' ORDER BY attnum) AS fields
              FROM pg_attribute WHERE attrelid = typrelid) record
WHERE typelem = 0;

-- Shortens the names of types, drops the casts of defaults, and breaks long lines after commas.
CREATE FUNCTION pg_temp.tidy(signature text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE change text[];
BEGIN
    FOREACH change SLICE 1 IN ARRAY ARRAY[
        ['double precision', 'float8'], ['timestamp with time zone', 'timestamptz'], ['integer', 'int'], ['boolean', 'bool'],
        ['::\w+(\[\])?', ''], ['([^\n]{70}) (RETURNS)', E'\\1\n\\2'], ['([^\n]{80}[^\n,]*,) ', E'\\1\n    ']]
    LOOP
        signature := regexp_replace(signature, change[1], change[2], 'g');
    END LOOP;
    RETURN signature;
END $$;

\qecho '# Reference'
\qecho
\qecho This page lists every function, type and setting, with the release that added it. The guides explain how to use them.
\qecho It is generated from the catalog by [reference.sql](reference.sql).
SELECT format(E'\n## %s\n%s', title, string_agg(entry, '' ORDER BY name COLLATE "C"))
FROM (SELECT name, format(E'\n### %s\n\n%s, since %s.%s\n\n```text\n%s\n```\n', name, min(kind), pg_temp.since(name),
                          (SELECT format(' Later: %s.', string_agg(format('`%s` in %s', part, release), ', ' ORDER BY part COLLATE "C"))
                           FROM (SELECT DISTINCT unnest(parts) AS part FROM entries own WHERE own.name = entries.name) named,
                                pg_temp.since(entries.name, part) release
                           WHERE release > pg_temp.since(entries.name) HAVING count(*) > 0),
                          string_agg(format(E'-- %s\n%s', comment, pg_temp.tidy(signature)), E'\n\n' ORDER BY oid)) AS entry
      FROM entries GROUP BY name) written,
     LATERAL (SELECT * FROM topics WHERE name ~ pattern ORDER BY place LIMIT 1) topic
GROUP BY place, title ORDER BY place;

\qecho '## Settings'
\qecho
\qecho [Running it in production](operations.md) says when to change them.
\qecho
\qecho '| Setting | Default | Set by | Since | Meaning |'
\qecho '|---|---|---|---|---|'
SELECT format('| `%s` | %s | %s | %s | %s |', name,
              CASE name WHEN 'shoal.memory_limit' THEN 'a quarter of the memory' ELSE concat_ws(' ', boot_val, unit) END,
              CASE context WHEN 'user' THEN 'anyone' WHEN 'superuser' THEN 'a superuser' ELSE 'postgresql.conf' END,
              CASE name WHEN 'shoal.enable_scan' THEN '0.2.0' WHEN 'shoal.postgis_joins' THEN '0.3.0' ELSE '0.1.0' END, short_desc)
FROM pg_settings WHERE name LIKE 'shoal.%' ORDER BY name COLLATE "C";
