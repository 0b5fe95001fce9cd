-- ShoalWindow: where it is used, and what must not change with it.
\set SHOW_CONTEXT never
CREATE SCHEMA plans;
SET search_path = plans, public;
CREATE TABLE spots AS
SELECT id, id % 50 AS zone, 'zone ' || id % 50 AS zone_name, ST_Point(id % 200 / 10.0, id / 200 / 10.0, 4326) AS geom
FROM generate_series(1, 20000) id;
ANALYZE spots;
\set ECHO none
\i test/plans/explain.sql
\set ECHO all

-- The node serves a session's first statement, before the library is loaded
\c
SET search_path = plans, public;
SET shoal.enable_scan = on;
SET max_parallel_workers_per_gather = 0;
EXPLAIN (COSTS OFF) SELECT gpu_dbscan(geom, 0.1, 2) OVER (PARTITION BY zone_name ORDER BY id DESC) FROM spots;
SELECT nodes('SELECT gpu_dbscan(geom, 0.1, 2) OVER () FROM spots', 'SET LOCAL shoal.enable_scan = off');

-- Every window function has it
SELECT oid::regprocedure FROM pg_proc
WHERE probin ~ 'pg_shoal' AND (prokind = 'w' OR 'regclass'::regtype = ANY (proargtypes)) AND prosupport <> 'shoal_support'::regproc;

-- Which plan
CREATE TABLE halves (LIKE spots) PARTITION BY HASH (id);
CREATE TABLE half_0 PARTITION OF halves FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE half_1 PARTITION OF halves FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO halves TABLE spots;
CREATE TEMP TABLE scratch AS TABLE spots;
SELECT query, nodes(query) FROM unnest(ARRAY[
    'SELECT zone_name, gpu_dbscan(geom, 0.1, 2) OVER () FROM spots',
    'SELECT gpu_dbscan(geom::geography, 9, 2) OVER (ORDER BY id) FROM halves',
    'SELECT gpu_kdistance(geom, 2) OVER () FROM scratch',
    'SELECT gpu_kdistance(geom, 2) OVER () FROM spots WHERE id > 5',
    'SELECT gpu_kdistance(ST_X(geom), 2) OVER () FROM spots',
    'SELECT gpu_cocluster(zone, count(*)) OVER (ORDER BY zone) FROM spots GROUP BY zone',
    'SELECT gpu_kdistance(id, 1) OVER w, rank() OVER w FROM spots WINDOW w AS (ORDER BY id)',
    'SELECT gpu_kdistance(id, 1) OVER (), gpu_kdistance(id, 2) OVER (ORDER BY id) FROM spots',
    'SELECT gpu_kdistance(id, 1) OVER (), count(*) OVER (ORDER BY id) FROM spots',
    'SELECT gpu_kdistance(random(), 2) OVER () FROM spots',
    'SELECT gpu_kdistance(id, 1) OVER () FROM spots GROUP BY ROLLUP (id)']) query;

-- EXPLAIN ANALYZE, and EXPLAIN VERBOSE of a cached plan
SELECT key, detail('SELECT gpu_dbscan(geom, 0.1, 2) OVER () FROM spots', key) IS NOT NULL AS is_shown
FROM unnest(ARRAY['Reader', 'Device', 'Reason', 'Read Time', 'Compute Time', 'Peak Memory', 'Peak GPU Memory']) key;
PREPARE labels (float8) AS
SELECT max(c) FROM (SELECT gpu_dbscan(geom, $1, 2) OVER (PARTITION BY $1) + $1 AS c FROM spots WHERE id < 9) labelled;
SET plan_cache_mode = force_generic_plan;
EXECUTE labels(0.15);
SELECT detail('EXECUTE labels(1)', 'Functions');
EXECUTE labels(0.25);
RESET plan_cache_mode;

-- A set-returning function of constants differs from row to row
CREATE FUNCTION rows_with_node(query text, is_enabled bool) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    found text[];
BEGIN
    PERFORM set_config('shoal.enable_scan', is_enabled::text, true);
    EXECUTE format('SELECT array_agg(r::text ORDER BY r::text) FROM (%s) r', query) INTO found;
    RETURN found;
END $$;
SELECT outputs, keys, cardinality(rows_with_node(query, true)), rows_with_node(query, true) = rows_with_node(query, false) AS agree
FROM (VALUES ('id', 'PARTITION BY unnest(ARRAY[1, 2])'), ('id', 'ORDER BY generate_series(1, 3)'),
             ('unnest(ARRAY[1, 1, 2])', 'PARTITION BY unnest(ARRAY[1, 1, 2])'), ('unnest(ARRAY[1, 2])', ''),
             ('unnest(ARRAY[1, 2]) + 1', 'PARTITION BY unnest(ARRAY[1, 2]) + 1'),
             ('unnest(ARRAY[1, 2]) + 1', 'PARTITION BY unnest(ARRAY[1, 2])'),
             ('unnest(ARRAY[1, 2])', 'PARTITION BY unnest(ARRAY[1, 2]) / 5'),
             ('generate_series(1, id)', 'PARTITION BY generate_series(1, generate_series(1, 2))'),
             ('rank() OVER (ORDER BY unnest(ARRAY[2, 1]))', 'PARTITION BY id % 2')) given (outputs, keys),
     format('SELECT %s, gpu_kdistance(id, 2) OVER (%s) FROM spots WHERE id < 5', outputs, keys) query;

-- Rescans follow the parameters of the arguments and of the child
SELECT eps, last, (SELECT count(c) FROM (SELECT gpu_dbscan(geom, eps, 3) OVER () AS c FROM spots WHERE id <= last) labelled)
FROM (VALUES (0.15, 2), (0.15, 7), (0.05, 7)) given (eps, last);
SELECT k, (SELECT max(d) FROM (SELECT gpu_kdistance(id, k) OVER () AS d FROM spots) measured) FROM generate_series(1, 3) k;

-- A cursor that scrolls
BEGIN;
DECLARE walk SCROLL CURSOR FOR SELECT id, gpu_cocluster(id / 2, NULL) OVER (ORDER BY id DESC) FROM spots;
FETCH 3 FROM walk;
FETCH BACKWARD 2 FROM walk;
COMMIT;

-- An error comes only when its partition is reached
\set failing 'SELECT zone, gpu_kdistance(geom, 1 + (id = 430)::int) OVER (PARTITION BY zone ORDER BY id) FROM spots'
SELECT max(zone), count(gpu_kdistance) FROM (:failing LIMIT 12000) early;
SELECT max(gpu_kdistance) FROM (:failing) every_row;

-- With sorted input, a LIMIT still reads only the first partitions
CREATE INDEX ON spots (zone, id);
SELECT nodes('SELECT gpu_kdistance(geom, 2) OVER (PARTITION BY zone ORDER BY id) FROM spots' || tail) FROM unnest(ARRAY['', ' LIMIT 1']) tail;

-- A filter that the server moves into another window
SELECT id, c FROM (SELECT id, row_number() OVER (PARTITION BY zone ORDER BY id) AS n, gpu_cocluster(id, zone) OVER (ORDER BY zone) AS c
                   FROM spots WHERE zone < 3) numbered
WHERE n = 2 ORDER BY id;

-- Columns that only pass through spill, and so do partitions that do not fit together
SET shoal.memory_limit = '1MB';
\set wide 'SELECT md5(id::text) || repeat(zone_name, 30) AS text, gpu_kdistance(id, 2) OVER (PARTITION BY zone_name ORDER BY id) AS d FROM (TABLE spots OFFSET 0) copied'
SELECT count(DISTINCT text), min(d), max(d) FROM (:wide) measured;
SELECT peak_bytes <= 2 ^ 20 AS kept_the_limit FROM shoal_last_run();
SELECT detail(:'wide', 'Spilled');
RESET shoal.memory_limit;
SELECT detail(:'wide', 'Spilled');

-- The cast to geography keeps PostGIS's notice and error
CREATE TABLE places AS SELECT id, geom FROM spots UNION ALL SELECT 0, 'SRID=4326;POINT(360.1 0)';
SELECT d < 1e-6 AS lies_on_a_spot FROM (SELECT id, gpu_kdistance(geom::geography, 2) OVER () AS d FROM places) measured WHERE id = 0;
INSERT INTO places VALUES (-1, 'SRID=3857;POINT(1 1)');
SET client_min_messages = warning;
SELECT sqlstate_of('SELECT gpu_kdistance(geom::geography, 2) OVER () FROM places');

-- Privileges and row security
CREATE ROLE regress_shoal_guest;
GRANT USAGE ON SCHEMA plans TO regress_shoal_guest;
GRANT SELECT (id, geom) ON spots TO regress_shoal_guest;
BEGIN;
REVOKE EXECUTE ON FUNCTION gpu_cocluster, geography(geometry) FROM PUBLIC;
ALTER TABLE spots ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_rows ON spots USING (id <= 3);
SET ROLE regress_shoal_guest;
SELECT sqlstate_of('SELECT ' || call || ' FROM spots')
FROM unnest(ARRAY['gpu_cocluster(id, id) OVER ()', 'gpu_kdistance(geom::geography, 1) OVER ()', 'gpu_kdistance(id, 1) OVER (ORDER BY zone)']) call;
SELECT id, gpu_kdistance(id, 3) OVER (ORDER BY id) FROM spots;
ROLLBACK;

DROP SCHEMA plans CASCADE;
DROP ROLE regress_shoal_guest;
