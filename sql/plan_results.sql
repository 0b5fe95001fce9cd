-- Which fields of a record are made, and how new tables are filled.
CREATE SCHEMA results;
SET search_path = results, public;
SET max_parallel_workers_per_gather = 0;
\set ECHO none
\i test/plans/returning.sql
\set ECHO all
CREATE TABLE spots AS SELECT id, id % 5 AS zone, id + id / 7 * 2 AS x FROM generate_series(1, 600) id;
CREATE VIEW labelled AS SELECT id, zone, gpu_dbscan_detail(x, 1, 3) OVER (ORDER BY id) AS d FROM spots;

SELECT query, (SELECT string_agg(coalesce(node ->> 'Fields', 'none'), ' ') FROM our_nodes(query) node) AS fields, agreed(query)
FROM unnest(ARRAY[
    'SELECT d FROM labelled',
    'SELECT (d).is_core FROM labelled',
    'SELECT (gpu_dbscan_detail(x, 1, 3) OVER (ORDER BY id)).cluster_id FROM spots',
    'SELECT count(d) FROM labelled',
    'SELECT count(d) FILTER (WHERE (d).is_core) FROM labelled',
    'SELECT count(DISTINCT d) FROM labelled',
    'SELECT (d).cluster_id FROM labelled WHERE (d).is_core',
    'SELECT id FROM labelled WHERE d IS NOT NULL',
    'SELECT (d).cluster_id FROM (SELECT d FROM labelled LIMIT 50) first',
    'SELECT (d).cluster_id FROM (SELECT DISTINCT d FROM labelled) kinds',
    'SELECT (d).cluster_id FROM (SELECT d FROM labelled ORDER BY d DESC LIMIT 50) first',
    'SELECT labelled::text FROM labelled',
    'SELECT (d).is_core FROM spots LEFT JOIN labelled USING (id)',
    'SELECT joined::text FROM (spots JOIN labelled USING (id, zone)) joined',
    'SELECT id FROM spots JOIN labelled USING (id) WHERE (d).cluster_id = x / 9',
    'SELECT n FROM labelled, generate_series(1, (d).cluster_id % 3) n',
    'SELECT n FROM labelled, LATERAL (SELECT (d).is_core AS n OFFSET 0) flags',
    'SELECT (SELECT (d).is_core) FROM labelled',
    'SELECT zone FROM labelled GROUP BY zone HAVING sum((d).cluster_id) > 5100',
    'SELECT (d).is_core FROM (TABLE labelled UNION ALL TABLE labelled) twice',
    'SELECT NULL AS d UNION SELECT gpu_dbscan_detail(x, 1, 3) OVER (ORDER BY id) FROM spots',
    'WITH kept AS MATERIALIZED (TABLE labelled) SELECT (d).is_core FROM kept']) query;

-- Statements that write see the fields too
SET shoal.enable_scan = on;
CREATE TABLE marks (id int PRIMARY KEY, cluster_id int);
WITH added AS (INSERT INTO marks SELECT id, (d).cluster_id FROM labelled RETURNING cluster_id) SELECT sum(cluster_id) FROM added;
WITH changed AS (UPDATE marks SET cluster_id = -(d).cluster_id FROM labelled WHERE marks.id = labelled.id RETURNING (d).is_core)
SELECT count(*) FILTER (WHERE is_core) FROM changed;
SELECT sum(cluster_id) FROM marks;

-- Threads make long results, also for a cursor that goes back
CREATE TABLE many AS SELECT id, id + id / 7 * 2 AS x FROM generate_series(1, 40000) id;
SET shoal.threads = 3;
SELECT agreed('SELECT id, gpu_dbscan_detail(x, 1, 3) OVER (ORDER BY id) FROM many');
SELECT count(*), count(*) FILTER (WHERE abs(a_id::int - b_id::int) = 1) FROM gpu_knn_text('many', a_col => 'x');
BEGIN;
DECLARE pairs SCROLL CURSOR FOR SELECT a_id FROM gpu_knn_text('many', a_col => 'x');
FETCH ABSOLUTE 30000 FROM pairs;
FETCH RELATIVE -20000 FROM pairs;
FETCH NEXT FROM pairs;
COMMIT;

-- A new table gets its rows in batches, and in their order
CREATE VIEW clusters AS SELECT id, gpu_dbscan(x, 1, 3) OVER (ORDER BY id) AS c FROM many;
SELECT pg_current_wal_insert_lsn() AS start \gset
CREATE TABLE batched AS TABLE clusters;
SELECT pg_current_wal_insert_lsn() - :'start' < 40 * 40000 AS has_no_record_for_each_row;
SELECT count(*), bool_and(id = place) AS is_in_order FROM (SELECT id, row_number() OVER (ORDER BY ctid) AS place FROM batched) placed;
TABLE batched EXCEPT TABLE clusters;
CREATE MATERIALIZED VIEW kept AS TABLE clusters;
CREATE UNIQUE INDEX ON kept (id);
DELETE FROM many WHERE id > 2500;
REFRESH MATERIALIZED VIEW kept;
SELECT count(*), max(c) FROM kept;
DELETE FROM many WHERE id > 1001;
REFRESH MATERIALIZED VIEW CONCURRENTLY kept;
SELECT count(*), max(c) FROM kept;
SELECT agreed(query) FROM unnest(ARRAY[
    'SELECT * FROM clusters WHERE id < 0', 'SELECT * FROM clusters WHERE id = 1', 'SELECT FROM clusters WHERE c < 9',
    'SELECT c, (SELECT string_agg(md5((id + i)::text), '''') FROM generate_series(0, 300) i) FROM clusters WHERE id < 40',
    'SELECT nullif(c % 3, 0), repeat(md5(id::text), id % 7 * id), array_append(ARRAY[id], c) FROM clusters',
    'SELECT c / (id - 900) FROM clusters']) query;
CREATE TEMP TABLE empty AS TABLE clusters WITH NO DATA;
SELECT * INTO TEMP scratch FROM clusters;
SELECT (SELECT count(*) FROM empty), count(*) FROM scratch;

SET client_min_messages = warning;
DROP SCHEMA results CASCADE;
