-- Which rows an argument of type regclass stands for, and what the statement around it may do.
\set SHOW_CONTEXT never
CREATE SCHEMA arguments;
SET search_path = arguments, public;
CREATE TABLE a AS SELECT id, ST_MakeEnvelope(2 * id, 0, 2 * id + 1, 1) AS geom FROM generate_series(1, 3) id;
CREATE TABLE streets AS SELECT 7 AS id, 'LINESTRING(0 0, 9000 0)'::geometry AS geom;

-- A number is no way into a closed schema
CREATE ROLE regress_shoal_outsider;
GRANT SELECT ON a, streets TO regress_shoal_outsider;
SELECT 'a'::regclass::oid AS a, 'streets'::regclass::oid AS streets \gset
SET ROLE regress_shoal_outsider;
SELECT call, sqlstate_of('SELECT ' || format(call, :a, :streets))
FROM unnest(ARRAY['gpu_knn_text(%s)', 'gpu_dbscan_clusters(%s, 1, 1)', 'st_gpu_cocluster(%s, %1$s)',
                  'st_gpu_overlaps(%s, %1$s)', 'st_gpu_changes(%s, %1$s)',
                  'st_gpu_mapmatch(ST_Point(0, 0), NULL, %2$s) OVER ()']) call;
SELECT * FROM gpu_knn(:a);
RESET ROLE;

-- A WITH query is not the table whose name it has
WITH a AS (SELECT * FROM a WHERE id = 1) SELECT count(*) FROM st_gpu_changes('a', 'a');
WITH a AS (SELECT * FROM a WHERE id = 1) SELECT (SELECT count(*) FROM gpu_knn('A') JOIN a ON id = a_id);
WITH streets AS (SELECT) SELECT st_gpu_mapmatch(ST_Point(0, 0), NULL, 'streets') OVER ();
CREATE VIEW mistaken AS WITH a AS (SELECT) SELECT count(*) FROM gpu_knn('a');
TABLE mistaken;
-- These name the table, as a FROM clause would
WITH a AS (SELECT 1 AS id) SELECT count(*) FROM gpu_knn('arguments.a') JOIN a ON id = a_id;
WITH a AS (SELECT * FROM gpu_knn('a')) SELECT count(*) FROM a;
WITH pairs AS (SELECT * FROM gpu_knn('a')), a AS (TABLE pairs) SELECT count(*) FROM a;
CREATE VIEW pairs AS SELECT * FROM gpu_knn('a');
WITH a AS (SELECT 1 AS id) SELECT count(*) FROM pairs JOIN a ON id = a_id;

-- A table that the statement itself makes, or fills anew
CREATE FUNCTION made(size int) RETURNS regclass LANGUAGE plpgsql AS $$
BEGIN
    IF to_regclass('fresh') IS NULL THEN CREATE TABLE fresh (LIKE a); ELSE TRUNCATE fresh; END IF;
    INSERT INTO fresh SELECT * FROM a WHERE id <= size;
    RETURN 'fresh'::text::regclass;
END $$;
SELECT a_id, b_id FROM gpu_knn(made(2));
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM gpu_knn(made(3));
COMMIT;

-- A view that is unsafe in parallel mode, in a statement that has a Gather
CREATE FUNCTION guarded(geom geometry) RETURNS geometry LANGUAGE plpgsql AS $$
BEGIN
    PERFORM txid_current();
    RETURN geom;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END $$;
CREATE VIEW guarded_streets AS SELECT id, guarded(geom) AS geom FROM streets;
CREATE VIEW guarded_a AS SELECT id, guarded(geom) AS geom FROM a;
CREATE TABLE fixes AS SELECT id, ST_Point(id, 1) AS geom FROM generate_series(1, 5000) id;
ANALYZE fixes;
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT (m).edge_id, count(*)
FROM (SELECT st_gpu_mapmatch(geom, NULL, 'guarded_streets') OVER (ORDER BY id) AS m FROM fixes WHERE id % 50 = 0) matched
GROUP BY 1;
SELECT (SELECT count(*) FROM fixes WHERE id % 2 = 0) AS fixes, count(*) FROM gpu_knn('guarded_a');
SELECT (SELECT count(*) FROM fixes WHERE id % 2 = 0) AS fixes, count(*) FROM gpu_knn((SELECT 'guarded_a'::regclass));
COMMIT;

-- A key of several columns
CREATE TABLE lots (block int, lot int, code text, geom geometry, PRIMARY KEY (block, lot));
SELECT * FROM gpu_knn('lots');
ALTER TABLE lots ADD UNIQUE (code), ADD serial int UNIQUE;
SELECT * FROM gpu_knn('lots');
SELECT * FROM gpu_knn('lots', a_id => 'cod');

-- A function that is altered after it was planned
CREATE FUNCTION inlined() RETURNS SETOF bigint LANGUAGE sql STABLE AS $$ SELECT b_id FROM gpu_knn('a') $$;
PREPARE nearest AS SELECT sum(b_id) FROM inlined() b_id;
BEGIN;
EXECUTE nearest;
ALTER FUNCTION gpu_knn SET shoal.threads = 2;
EXECUTE nearest;
DECLARE distances CURSOR FOR SELECT gpu_kdistance(ST_Centroid(geom), 2) OVER () FROM a;
ALTER FUNCTION gpu_kdistance(geometry, int) SET shoal.threads = 2;
FETCH ALL FROM distances;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA arguments CASCADE;
DROP ROLE regress_shoal_outsider;
SELECT used_the_expected_device();
