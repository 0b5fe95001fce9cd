-- Parallel workers read the rows, and nothing else changes.
\set SHOW_CONTEXT never
CREATE SCHEMA plans;
SET search_path = plans, public;
CREATE TABLE spots AS
SELECT id, id % 50 AS zone, ST_Point(id * 7919 % 200 / 10.0, id % 97 / 10.0, 4326) AS geom FROM generate_series(1, 6000) id;
CREATE INDEX ON spots (zone);
CREATE TABLE halves (LIKE spots) PARTITION BY HASH (id);
CREATE TABLE half_0 PARTITION OF halves FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE half_1 PARTITION OF halves FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO halves TABLE spots;
CREATE TEMP TABLE scratch AS TABLE spots;
CREATE VIEW late AS SELECT * FROM spots WHERE id > (SELECT min(id) + 9 FROM scratch);
CREATE VIEW fenced WITH (security_barrier) AS SELECT * FROM spots WHERE id % 3 > 0;
CREATE TABLE models AS
SELECT kind, hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}', ARRAY[kind, 30]::float8[], '{90,90}') AS model FROM generate_series(0, 4) kind;
CREATE TABLE one_model AS SELECT model FROM models WHERE kind = 0;
CREATE TABLE outlines AS
SELECT id, ST_Segmentize(ST_MakeEnvelope(id, 0, id + 1, 1), 1 / 2 ^ (id % 11)) AS geom, repeat('x', 900) AS filler FROM generate_series(1, 60) id;
CREATE TABLE wider AS SELECT id, repeat('x', 40) AS filler FROM generate_series(1, 6000) id;
ANALYZE spots, halves, scratch, models, one_model, outlines, wider;

SET shoal.enable_scan = on;
SET shoal.threads = 4;
SET min_parallel_table_scan_size = 0;
-- The planner then makes no Gather of its own.
SET parallel_setup_cost = 1e10;

-- A filter with this lets the workers start and take turns.
CREATE FUNCTION dawdle(id int) RETURNS bool PARALLEL SAFE LANGUAGE plpgsql
AS $$ BEGIN IF id % 400 = 0 THEN PERFORM pg_sleep(0.005); END IF; RETURN true; END $$;
CREATE FUNCTION in_leader(id int) RETURNS bool PARALLEL RESTRICTED LANGUAGE plpgsql AS $$ BEGIN RETURN true; END $$;

CREATE FUNCTION reader(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (exists (@."Reader"))') ->> 'Reader';
END $$;
CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    found text;
BEGIN
    EXECUTE format('SELECT md5(string_agg(r::text, %L)) FROM (%s) r', ';', query) INTO found;
    RETURN found;
END $$;
CREATE FUNCTION plain_digest(query text) RETURNS text
SET shoal.enable_scan = off SET max_parallel_workers_per_gather = 0 RETURN digest(query);
-- Says who reads, and whether the rows and their order are those of one process under the server's nodes.
CREATE FUNCTION checked(query text) RETURNS text
RETURN reader(query) || CASE WHEN digest(query) = plain_digest(query) THEN '' ELSE ' DIFFERS' END;

-- Which plans workers can read
\set label 'SELECT id, gpu_dbscan(geom, 0.15, 2) OVER () FROM '
SELECT source, checked(:'label' || source) FROM unnest(ARRAY[
    'spots WHERE dawdle(id)', 'halves WHERE dawdle(id)', 'late', 'fenced WHERE id::text <> $$2$$',
    '(TABLE half_1 UNION ALL TABLE half_0) u WHERE dawdle(id)', 'spots WHERE zone IN (3, 4) OR zone = 9',
    'spots WHERE id NOT IN (SELECT kind FROM models)', 'spots WHERE id % 50 IN (SELECT kind FROM models)',
    'spots LEFT JOIN models ON kind = zone WHERE model IS NULL', '(SELECT *, generate_series(1, 2) FROM spots) twice',
    'halves WHERE id IN ((SELECT 7), (SELECT 9))', 'halves WHERE id = length(current_user) / 99 + 7',
    'scratch', 'spots WHERE in_leader(id)', 'spots WHERE id IN (SELECT id FROM scratch WHERE zone = 1)',
    'spots FULL JOIN models ON kind = zone', '(SELECT * FROM spots LIMIT 5000) few']) source;
SELECT query, checked(query) FROM unnest(ARRAY[
    'SELECT zone, gpu_dbscan(ST_Transform(geom, 3857), 2e4, 2) OVER (PARTITION BY zone::text ORDER BY id) FROM spots',
    'SELECT gpu_dbscan(geom::geography, 2e4, 2) OVER (), gpu_kdistance(id, 2) OVER () FROM spots',
    'SELECT gpu_dbscan(ST_Point(0, 0), 1, 2) OVER () FROM spots',
    'SELECT gpu_dbscan(geom, 0, 2) OVER () FROM outlines',
    'SELECT pg_column_compression(geom), gpu_dbscan(geom, 0, 2) OVER () FROM outlines',
    'SELECT hmm_state(id % 31, model) OVER (PARTITION BY zone ORDER BY id) FROM spots, one_model',
    'SELECT hmm_state(id % 31, model) OVER (PARTITION BY zone ORDER BY id) FROM spots JOIN models ON kind = zone % 5',
    'SELECT gpu_components((id / 9)::text, nullif(zone, 7) || repeat($$x$$, zone * 9)) OVER () FROM spots WHERE dawdle(id)',
    $$SELECT * FROM gpu_dbscan_clusters('late', 0.15, 2)$$,
    $$SELECT * FROM st_gpu_overlaps('outlines', 'outlines')$$,
    $$SELECT * FROM gpu_knn('halves', 'scratch')$$]) query;

-- A model is held once, however the rows of a join take turns
SELECT count(state) FROM (SELECT hmm_state(id % 31, model) OVER (PARTITION BY zone) AS state FROM spots JOIN models ON kind = zone % 5) s;
SELECT peak_bytes < 6000 * (SELECT min(pg_column_size(model)) FROM models) AS is_shared FROM shoal_last_run();

-- The backend reads again alone if a join spills, if a supposed single row is several, or if the rows do not fit
SET work_mem = '64kB';
SELECT checked(:'label' || 'spots JOIN (SELECT id, filler FROM wider WHERE abs(id) = id AND id > 0) w USING (id) WHERE dawdle(id)');
RESET work_mem;
SELECT checked('SELECT kind, id, gpu_kdistance(id + kind, 2) OVER () FROM spots, models WHERE kind % 2 = 1');
SET shoal.memory_limit = '1MB';
SELECT checked($$SELECT r, gpu_kdistance(id, 2) OVER (PARTITION BY zone ORDER BY id) FROM (SELECT *, repeat(id::text, 50) r FROM spots OFFSET 0) s$$);
RESET shoal.memory_limit;

-- The settings that give no workers
CREATE FUNCTION checked_under(setting text, value text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before text := current_setting(setting);
    found text;
BEGIN
    PERFORM set_config(setting, value, true);
    found := checked(query);
    PERFORM set_config(setting, before, true);
    RETURN found;
END $$;
SELECT setting, value, checked_under(setting, value, :'label' || 'spots')
FROM (VALUES ('max_parallel_workers_per_gather', '0'), ('max_parallel_workers', '0'), ('shoal.threads', '1'),
             ('min_parallel_table_scan_size', '8MB'), ('parallel_leader_participation', 'off')) s (setting, value);

-- A few rows from an index do not pay for workers, however many pages they lie on
SELECT source, checked_under('min_parallel_table_scan_size', '64kB', :'label' || source) FROM unnest(ARRAY['spots', 'spots WHERE zone = 3']) source;

-- A Gather of the planner's gives way, since it would mix the rows up
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SELECT reader(:'label' || 'spots WHERE dawdle(id)'), reader($$SELECT * FROM gpu_dbscan_clusters('fenced', 0.15, 2)$$),
       digest('SELECT * FROM (' || :'label' || 'spots WHERE dawdle(id)) s ORDER BY id') = plain_digest(:'label' || 'spots') AS agrees;
COMMIT;

-- From here on, every row is read by a worker
SET parallel_leader_participation = off;

-- Under writes, which the workers see as the statement does
CREATE TABLE labels (id int, label int);
CREATE TABLE expected AS :label spots;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT reader('INSERT INTO labels ' || :'label' || 'spots');
SELECT count(*) FROM (TABLE labels EXCEPT TABLE expected) wrong;
SELECT reader('UPDATE labels SET label = d FROM (SELECT id, gpu_kdistance(id, 3) OVER () AS d FROM labels) m WHERE m.id = labels.id');
SELECT label, count(*) FROM labels GROUP BY label ORDER BY label;
SAVEPOINT undone;
DELETE FROM spots WHERE id % 2 = 0;
ROLLBACK TO undone;
DELETE FROM spots WHERE id % 5 = 0;
SELECT reader('INSERT INTO spots (id) SELECT gpu_kdistance(id, 1) OVER () FROM spots'), checked(:'label' || 'spots');
SELECT count(*) FROM spots;
ROLLBACK;

-- A cursor keeps its snapshot and its privileges
CREATE ROLE regress_shoal_guest;
GRANT USAGE ON SCHEMA plans TO regress_shoal_guest;
GRANT SELECT ON spots TO regress_shoal_guest;
\set farthest 'SELECT count(*), max(d) FROM (SELECT gpu_kdistance(id, 2) OVER () AS d FROM spots) measured'
BEGIN;
ALTER TABLE spots ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON spots USING (id % 3 = 0 AND current_user = 'regress_shoal_guest');
DECLARE as_owner CURSOR FOR :farthest;
SET ROLE regress_shoal_guest;
SELECT reader(:'farthest'), sqlstate_of(:'label' || 'halves');
DECLARE as_guest CURSOR FOR :farthest;
FETCH as_owner;
RESET ROLE;
DELETE FROM spots WHERE id > 10;
REVOKE SELECT ON spots FROM regress_shoal_guest;
SET ROLE regress_shoal_guest;
FETCH as_guest;
ROLLBACK;
DECLARE kept CURSOR WITH HOLD FOR :farthest;
FETCH kept;
CLOSE kept;

-- Parameters of PL/pgSQL and of rescans, even those that point into a temporary table
CREATE TEMP TABLE region AS SELECT ST_Buffer(ST_Point(5, 5, 4326), 3, 2000) AS shape;
CREATE FUNCTION count_inside() RETURNS SETOF bigint LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    outline geometry := (SELECT shape FROM region);
    found_row record;
BEGIN
    FOR found_row IN SELECT count(d) AS n FROM (SELECT gpu_kdistance(id, 1) OVER () AS d FROM spots WHERE geom && outline) m LOOP
        INSERT INTO labels VALUES (found_row.n);
        RETURN NEXT found_row.n;
    END LOOP;
END $$;
SELECT count_inside() = count(*) AS agrees FROM spots, region WHERE geom && shape;
SELECT checked(:'label' || 'spots WHERE geom && (SELECT shape FROM region)');
SELECT last, (SELECT count(d) FROM (SELECT gpu_kdistance(id, 1) OVER () AS d FROM late WHERE id <= last) m),
       (SELECT count(d) FROM (SELECT gpu_kdistance(id, 1) OVER () AS d FROM spots WHERE id <= (SELECT last)) m)
FROM unnest(ARRAY[20, 0, 5000]) last;

-- An error in a worker is the statement's, and the session goes on
SELECT sqlstate_of(:'label' || 'spots WHERE 1 / (id - 3000) = 0'), checked(:'label' || 'spots');

-- EXPLAIN ANALYZE counts the rows that the workers read
\set ECHO none
\i test/plans/explain.sql
\set ECHO all
ALTER FUNCTION plan_of RESET max_parallel_workers_per_gather;
SELECT round((scan ->> 'Actual Rows')::numeric * (scan ->> 'Actual Loops')::int, -1) AS rows
FROM jsonb_path_query(plan_of(:'label' || 'spots WHERE id % 2 = 0'), '$[0].Plan.Plans[0]') scan;

SET client_min_messages = warning;
DROP SCHEMA plans CASCADE;
DROP ROLE regress_shoal_guest;
