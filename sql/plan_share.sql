-- ShoalShare: where workers return rows, and what must not change with them.
CREATE SCHEMA share;
SET search_path = share, public;
\set ECHO none
\i test/plans/returning.sql
\set ECHO all
CREATE TYPE tint AS ENUM ('red', 'blue');
CREATE TABLE spots AS
SELECT id, (id % 50 - 25)::int2 AS zone, id + id / 7 * 2 AS x, nullif(id % 9, 0) / 7.0 AS fare, id % 2 = 0 AS flag, -id::float4 AS depth,
       md5(id::text)::uuid AS tag, ('n' || id)::name AS label, 'blue'::tint, ST_Point(id, 1) AS geom,
       CASE WHEN id % 5000 = 0 THEN (SELECT string_agg(md5((id + i)::text), '') FROM generate_series(1, 6000) i) END AS note
FROM generate_series(1, 20000) id;
CREATE TEMP TABLE scratch AS TABLE spots;
ANALYZE spots, scratch;
CREATE VIEW labelled AS SELECT *, gpu_dbscan_detail(x, 1, 3) OVER (ORDER BY id) AS d FROM spots;
CREATE VIEW pairs AS SELECT * FROM gpu_knn('spots', k => 2, a_col => 'x');
CREATE FUNCTION costly(anyelement) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000 AS 'BEGIN RETURN md5($1::text); END';
SET shoal.enable_scan = on;
SET shoal.threads = 3;
SET max_parallel_workers_per_gather = 2;

-- Under the default costs, workers come only for work that pays
EXPLAIN (COSTS OFF) SELECT max(length(costly(d))) FROM labelled;
SELECT uses('SELECT id, d FROM labelled', 'ShoalShare');

SET parallel_setup_cost = 0;
SELECT query, uses(query, 'ShoalShare'), agreed(query) FROM unnest(ARRAY[
    'SELECT costly(labelled) FROM labelled',
    'SELECT costly(note), gpu_dbscan(x, 1, 3) OVER (ORDER BY id) FROM scratch',
    'SELECT costly(id), gpu_kdistance(x, 2) OVER (PARTITION BY zone), gpu_dbscan(x, 1, 3) OVER (ORDER BY id) FROM spots',
    'SELECT costly(id), gpu_kdistance(x, 2) OVER w, rank() OVER w FROM spots WINDOW w AS (ORDER BY zone)',
    'SELECT DISTINCT costly(gpu_kdistance(x, 2) OVER ()) FROM spots',
    'SELECT costly(gpu_kdistance(sum(x), 2) OVER ()) FROM spots GROUP BY id / 3',
    'SELECT (d).cluster_id, avg(fare), sum(length(costly(id))) FROM labelled GROUP BY 1',
    'SELECT costly(0), count(*) FROM labelled WHERE costly((d).cluster_id) < ''8''',
    'SELECT costly(d) FROM labelled WHERE id % 2 = 2 OR id < 0',
    'SELECT sum(hashtext(costly(n))) FROM (SELECT (d).cluster_id AS n FROM labelled UNION ALL SELECT x FROM spots) mixed',
    'SELECT a_id, costly(b.geom) FROM pairs JOIN spots b ON b.id = b_id',
    'SELECT costly(a_id), distance FROM gpu_knn_text(''spots'', a_col => ''x'') WHERE b_id <> ''7''',
    'SELECT costly(ids) FROM gpu_dbscan_clusters(''spots'', 1, 3, col => ''x'')',
    'SELECT costly(id), gpu_dbscan(x, 1, 3, weight => 19000 - id) OVER () FROM spots',
    -- Each of the rest would see a difference.
    'SELECT gpu_cocluster(a_id, b_id) OVER () FROM pairs JOIN spots ON id = b_id AND costly(a_id + x) < ''8''',
    'SELECT string_agg(costly(d), '''') FROM labelled',
    'SELECT costly(d) FROM labelled LIMIT 9000',
    'SELECT (SELECT max(length(costly(c))) FROM (SELECT gpu_dbscan(x, eps, 3) OVER () AS c FROM spots) own) FROM generate_series(1, 2) eps',
    'SELECT costly(c) FROM (SELECT gpu_dbscan(x, -1, 3) OVER () AS c FROM spots) bad WHERE now() IS NULL']) query;

-- An ORDER BY gets its order
CREATE TABLE in_order AS SELECT id, costly(d) FROM labelled ORDER BY id;
SELECT bool_and(id = place) FROM (SELECT id, row_number() OVER (ORDER BY ctid) AS place FROM in_order) placed;

-- Workers do return the rows, without the leader too, and a Gather can run again
\set summary 'SELECT (d).is_core, sum(hashtext(costly(labelled))) FROM labelled GROUP BY 1'
SET parallel_leader_participation = off;
SELECT sum((worker ->> 'Actual Rows')::float8) FROM our_nodes(:'summary', 'ANALYZE,') node, jsonb_array_elements(node -> 'Workers') worker
WHERE node ->> 'Custom Plan Provider' = 'ShoalShare';
SET enable_material = off;
\set again 'SELECT n, total FROM generate_series(1, 3) n LEFT JOIN (SELECT sum(hashtext(costly(d))) AS total FROM labelled) summed ON true'
SELECT uses(:'again', 'ShoalShare'), agreed(:'again');
RESET parallel_leader_participation;
SELECT agreed(:'again');
RESET enable_material;

-- Workers read and then return, in one statement
SET min_parallel_table_scan_size = 0;
SELECT node ->> 'Reader' AS reader, agreed(:'summary') FROM our_nodes(:'summary', 'ANALYZE,') node WHERE node ? 'Reader';
RESET min_parallel_table_scan_size;

-- Rows that have spilled, no workers to be had, a cursor, and a limit on temporary files
SET shoal.memory_limit = '3MB';
SELECT agreed(:'summary'), agreed('SELECT costly(a_id), b_id FROM pairs');
RESET shoal.memory_limit;
SET max_parallel_workers = 0;
SELECT agreed(:'summary');
RESET max_parallel_workers;
PREPARE summary AS :summary;
CREATE TABLE first_run AS EXECUTE summary;
CREATE FUNCTION one_row() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    total bigint;
BEGIN
    SELECT sum(hashtext(costly(labelled))) INTO total FROM labelled;
    RETURN total;
END $$;
SELECT sum(sum) = one_row() FROM first_run;
SET temp_file_limit = '100kB';
SELECT uses(:'summary', 'ShoalShare');
RESET temp_file_limit;

SET client_min_messages = warning;
DROP SCHEMA share CASCADE;
