-- ShoalTable, and how the table functions read their tables.
\set SHOW_CONTEXT never
CREATE SCHEMA plans;
SET search_path = plans, public;
CREATE TABLE cells AS SELECT id, ST_MakeEnvelope(id / 2 * 3, 0, id / 2 * 3 + 1, 1) AS geom FROM generate_series(0, 4999) id;
CREATE VIEW some_cells AS SELECT * FROM cells WHERE id < 500;
CREATE VIEW few_cells AS SELECT * FROM cells WHERE id < 6;
ANALYZE cells;
\set ECHO none
\i test/plans/explain.sql
\set ECHO all

-- The node serves a session's first statement, before the library is loaded
\c
SET search_path = plans, public;
SET shoal.enable_scan = on;
EXPLAIN (COSTS OFF) SELECT a_ids FROM st_gpu_cocluster('cells', 'cells') WHERE iou > 0.5;

-- Which plan
CREATE TABLE marks (cluster_id int, size int);
SELECT query, nodes(query) FROM unnest(ARRAY[
    $$SELECT count(*) FROM gpu_dbscan_clusters('cells', 1, 1)$$,
    $$SELECT * FROM st_gpu_overlaps_text('cells', 'some_cells')$$,
    $$SELECT c FROM gpu_dbscan_clusters('few_cells', 1, 1) c$$,
    $$SELECT * FROM gpu_dbscan_clusters('few_cells', 1, 1) WITH ORDINALITY$$,
    $$UPDATE marks SET size = c.size FROM gpu_dbscan_clusters('few_cells', 1, 1) c WHERE c.cluster_id = marks.cluster_id$$]) query;

-- The planner expects as many rows as the tables suggest, and so joins the result back by hashing
SELECT call, plan_of('SELECT * FROM ' || call) #> '{0, Plan, Plan Rows}' AS expected_rows FROM unnest(ARRAY[
    $$st_gpu_cocluster('cells', 'some_cells')$$, $$st_gpu_overlaps('some_cells', 'some_cells')$$,
    $$gpu_dbscan_clusters_text('cells'::text::regclass, 1, 1)$$, $$gpu_dbscan_clusters((SELECT 'cells'::regclass), 1, 1)$$]) call;
SELECT plan_of($$SELECT * FROM st_gpu_overlaps('some_cells', 'cells') JOIN some_cells ON a_id = id$$) #> '{0, Plan, Node Type}';

-- Rescans, outer joins and a cursor that goes backward
SELECT eps, cluster_id, ids FROM unnest('{1, 2}'::float8[]) eps, gpu_dbscan_clusters('few_cells', eps, 1) WHERE cluster_id < 2;
SELECT n, (SELECT sum(size) FROM gpu_dbscan_clusters('few_cells', 1, 1) WHERE cluster_id < n) FROM generate_series(1, 3) n;
SELECT (shoal_last_run()).row_count AS rows_read_for_all_three;
SELECT n, c.* FROM generate_series(2, 3) n
LEFT JOIN (SELECT cluster_id, coalesce(size, 0) + 1 AS more FROM gpu_dbscan_clusters('few_cells', 1, 1)) c ON cluster_id = n;
BEGIN;
DECLARE walk CURSOR FOR SELECT cluster_id, ids FROM gpu_dbscan_clusters('few_cells', 1, 1);
FETCH ALL FROM walk;
FETCH BACKWARD 2 FROM walk;
FETCH FIRST FROM walk;
COMMIT;

-- A result that would hold much of the memory limit goes to a tuplestore
SET shoal.memory_limit = '6MB';
CREATE VIEW stacked AS SELECT id, ST_MakeEnvelope(0, 0, 1, 1) AS geom FROM generate_series(1, 200) id;
BEGIN;
DECLARE walk SCROLL CURSOR FOR SELECT a_id, b_id FROM st_gpu_overlaps('stacked', 'stacked');
FETCH LAST FROM walk;
FETCH PRIOR FROM walk;
SELECT gpu_kdistance(1, 1) OVER ();
SELECT peak_bytes < 100000 AS holds_little FROM shoal_last_run();
COMMIT;
RESET shoal.memory_limit;

-- Keys that importers make, and the only unique column
CREATE VIEW from_shp2pgsql AS SELECT id + 10 AS gid, geom FROM few_cells;
CREATE VIEW from_ogr2ogr AS SELECT id + 20 AS ogc_fid, geom FROM few_cells;
CREATE VIEW from_geopackage AS SELECT id + 30 AS "FID", geom FROM few_cells;
CREATE MATERIALIZED VIEW stored AS SELECT id + 40 AS parcel, id AS other, geom FROM few_cells;
CREATE UNIQUE INDEX ON stored (parcel);
CREATE UNIQUE INDEX ON stored (other) WHERE other > 3;
SELECT source, ids FROM unnest('{from_shp2pgsql, from_ogr2ogr, from_geopackage, stored}'::regclass[]) source,
                        gpu_dbscan_clusters(source, 1, 1) WHERE cluster_id = 0;
CREATE UNIQUE INDEX ON stored (other);
SELECT * FROM gpu_dbscan_clusters('stored', 1, 1);

-- Keys of other types come in the order of ORDER BY, also when threads sort many that begin alike
CREATE TABLE keyed AS
SELECT md5(id::text)::uuid AS as_uuid, repeat('shared prefix ', id % 2 * 9) || chr(65 + id % 58) || id AS as_text,
       (id * 7919 % 40009 - 20000) / 8.0 AS as_numeric, 1::float4 AS x
FROM generate_series(1, 40000) id;
SELECT (SELECT ids FROM gpu_dbscan_clusters_text('keyed', 1, 1, 'as_uuid', 'x')) = array_agg(as_uuid::text ORDER BY as_uuid) AS by_uuid,
       (SELECT ids FROM gpu_dbscan_clusters_text('keyed', 1, 1, 'as_text', 'x')) = array_agg(as_text ORDER BY as_text) AS by_text,
       (SELECT ids FROM gpu_dbscan_clusters_text('keyed', 1, 1, 'as_numeric', 'x')) = array_agg(as_numeric::text ORDER BY as_numeric) AS by_numeric
FROM keyed;

-- A key whose cast to text is NULL at every second call
CREATE TYPE tag AS ENUM ('a', 'b', 'c', 'd');
CREATE SEQUENCE calls;
CREATE FUNCTION fickle(tag) RETURNS text VOLATILE RETURN CASE WHEN nextval('calls') % 2 = 1 THEN 'text' END;
CREATE CAST (tag AS text) WITH FUNCTION fickle(tag);
CREATE TABLE tagged AS SELECT id, ST_MakeEnvelope(0, 0, 1, 1) AS geom FROM unnest(enum_range(NULL::tag)) id;
SELECT count(*) FROM gpu_dbscan_clusters_text('tagged', 1, 1);
SELECT sqlstate_of($$SELECT * FROM st_gpu_cocluster_text('tagged', 'few_cells')$$);

-- Large polygons in each stored form
CREATE TABLE outlines (id int, geom geometry);
INSERT INTO outlines SELECT id, ST_Segmentize(ST_MakeEnvelope(id * 9, 0, id * 9 + 4, 4), 1 / 2 ^ id) FROM generate_series(1, 10) id;
ALTER TABLE outlines ALTER geom SET STORAGE EXTERNAL;
INSERT INTO outlines SELECT id + 10, ST_Translate(geom, 0, 9) FROM outlines;
-- The last method is lz4, if the server was built with it.
SELECT enumvals AS methods, enumvals[cardinality(enumvals)] AS last_method
FROM pg_settings WHERE name = 'default_toast_compression' \gset
ALTER TABLE outlines ALTER geom SET STORAGE EXTENDED, ALTER geom SET COMPRESSION :last_method;
INSERT INTO outlines SELECT id + 20, ST_Translate(geom, 0, 18) FROM outlines WHERE id <= 10;
SELECT array_agg(DISTINCT coalesce(pg_column_compression(geom), 'none')) @> (:'methods'::text[] || '{none}') AS has_all
FROM outlines;
SELECT count(*), min(shared_area), max(shared_area) FROM st_gpu_overlaps('outlines', 'outlines');

SET client_min_messages = warning;
DROP SCHEMA plans CASCADE;
