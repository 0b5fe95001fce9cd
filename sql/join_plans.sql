-- When the planner chooses ShoalJoin, and the statements in which it must behave as any other join.
\set SHOW_CONTEXT never
CREATE SCHEMA join_plans;
SET search_path = join_plans, public;
SET shoal.enable_scan = on;
SET shoal.threads = 2;
SET max_parallel_workers_per_gather = 0;
-- Each of the 100 zones holds 100 spots, and the zones of the last column hold none.
CREATE TABLE zones AS
SELECT 10 * x + y AS id, ST_MakeEnvelope(10 * x, 10 * y, 10 * x + 10, 10 * y + 10, 3857) AS geom
FROM generate_series(0, 10) x, generate_series(0, 9) y;
CREATE TABLE spots AS
SELECT 100 * x + y AS id, NULL::int AS zone, ST_Point(x + 0.5, y + 0.5, 3857) AS geom
FROM generate_series(0, 99) x, generate_series(0, 99) y;
ANALYZE zones, spots;

-- Between sides of similar size, either may be the indexed one.
CREATE FUNCTION joins_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT json) ' || query INTO plan;
    RETURN (SELECT string_agg(concat_ws(' ', coalesce(node->>'Custom Plan Provider', node->>'Node Type'),
                                        regexp_replace(node->>'Join Type', 'Left|Right', 'Outer')), ', ')
            FROM jsonb_path_query(plan, 'strict $.** ? (exists(@."Join Type") || exists(@."Index Cond"))') node);
END $$;
-- Runs a statement, and returns a line of its ShoalJoin's plan.
CREATE FUNCTION shown(query text, label text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT json) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (exists(@."Join Cond"))')->>label;
END $$;
-- Shows the joins and index scans of a query, its answer, and whether PostGIS's functions give the same.
CREATE FUNCTION try(query text, OUT plan text, OUT answer text, OUT is_right bool) LANGUAGE plpgsql AS $$
DECLARE
    expected text;
BEGIN
    plan := joins_of(query);
    EXECUTE format('SELECT answer::text FROM (%s) answer', query) INTO answer;
    EXECUTE format('SELECT answer::text FROM (%s) answer', replace(query, 'st_gpu_', 'st_')) INTO expected;
    is_right := answer = expected;
END $$;

EXPLAIN (COSTS off)
SELECT z.id, s.id FROM spots s LEFT JOIN zones z ON st_gpu_dwithin(z.geom, ST_Centroid(s.geom), 2) AND z.id <> s.id
WHERE z.id IS DISTINCT FROM 5;
SELECT count(*), min(spots), max(spots)
FROM (SELECT count(s.id) AS spots FROM zones z LEFT JOIN spots s ON st_gpu_contains(z.geom, s.geom) GROUP BY z.id) counted;
SELECT function_name, row_count, used_the_expected_device() FROM shoal_last_run();

-- Any query on either side, and anything above
CREATE VIEW few AS SELECT * FROM spots WHERE id % 17 = 0;
SELECT * FROM try('SELECT count(*), sum(length(z::text)) FROM few s JOIN zones z ON st_gpu_within(s.geom, z.geom)');
SELECT * FROM try('SELECT count(*) FROM few s, zones z, zones n WHERE st_gpu_covers(z.geom, s.geom) AND st_gpu_intersects(z.geom, n.geom)');
SELECT * FROM try('SELECT count(*) FROM zones z JOIN zones n ON st_gpu_intersects(z.geom, n.geom) AND z.id < n.id');
SELECT * FROM try('SELECT count(*) FROM zones z JOIN (SELECT ST_Centroid(ST_Collect(geom)) AS geom FROM few GROUP BY id / 100) c ON st_gpu_intersects(z.geom, c.geom)');
SELECT * FROM try('SELECT count(one), count(ST_X(coalesce(s.geom, ST_Point(0, 0)))) FROM zones z LEFT JOIN (SELECT 1 AS one, geom FROM few) s ON st_gpu_intersects(z.geom, coalesce(s.geom, ST_Point(0, 0, 3857)))');
SELECT * FROM try('SELECT count(*), sum(both_ids) FROM generate_series(0, 200) i LEFT JOIN (SELECT z.id, coalesce(z.id + s.id, 0) AS both_ids FROM zones z LEFT JOIN few s ON st_gpu_intersects(z.geom, s.geom)) j ON j.id = i');
SELECT * FROM try('SELECT count(*), count(s.id), count(n.id) FROM zones z LEFT JOIN few s ON st_gpu_contains(z.geom, s.geom) LEFT JOIN zones n ON st_gpu_dwithin(s.geom, n.geom, 1) AND n.id > 50');
SELECT * FROM try('SELECT count(*) FROM zones z LEFT JOIN few s ON st_gpu_contains(z.geom, s.geom) WHERE s.geom IS NULL');
SELECT count(*) AS all_rows, count(one) AS spots, count(coalesce(s.geom, z.geom)) AS filled
FROM zones z LEFT JOIN (SELECT 1 AS one, geom FROM spots) s ON st_gpu_intersects(z.geom, coalesce(s.geom, ST_Point(0, 0, 3857)));
SELECT count(*) FROM few s JOIN zones z ON st_gpu_intersects(z.geom, s.geom) WHERE now() < '2000-01-01';
SELECT count(*) FROM (SELECT FROM spots s JOIN zones z ON st_gpu_intersects(z.geom, s.geom) LIMIT 3) first_rows;
SELECT row_count < 1000 AS has_read_little FROM shoal_last_run();

-- Beside pg_shoal's other nodes, with workers
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT count(*), count(DISTINCT (id, cluster)) AS zones
FROM (SELECT z.id, gpu_dbscan(s.geom, 1, 1) OVER (PARTITION BY z.id) AS cluster
      FROM spots s JOIN zones z ON st_gpu_contains(z.geom, s.geom)) clustered;
SELECT count(*), max(cluster)
FROM (SELECT geom, gpu_dbscan(geom, 1, 1) OVER () AS cluster FROM spots) s JOIN zones z ON st_gpu_contains(z.geom, s.geom);
CREATE TABLE scored AS
SELECT hmm_viterbi(ARRAY[1 + s.id % 2], hmm_categorical('{0.5,0.5}', '{{0.5,0.5},{0.5,0.5}}', '{{1,0},{0,1}}')) AS path
FROM spots s JOIN zones z ON st_gpu_contains(z.geom, s.geom);
SELECT path, count(*) FROM scored GROUP BY 1 ORDER BY 1;
ROLLBACK;

-- Without a Gather, the node has workers of its own read both sides, unless a LIMIT may need only some rows
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 1e9;
SET LOCAL min_parallel_table_scan_size = 0;
CREATE TABLE circles AS SELECT id, ST_Buffer(geom, 0.7) AS geom FROM spots WHERE id % 7 = 0 AND id < 1000;
ANALYZE circles;
SELECT kind, tried.answer, tried.is_right, shown(query, 'Reader')
FROM unnest(ARRAY['INNER', 'LEFT', 'RIGHT']) kind,
     format('SELECT count(*), count(c.id), sum(s.id) FROM spots s %s JOIN circles c ON st_gpu_dwithin(s.geom, c.geom, 0.5) AND s.id > 99', kind) query,
     try(query) tried;
SELECT * FROM try('SELECT count(*) FROM spots s WHERE NOT EXISTS (SELECT FROM circles c WHERE st_gpu_intersects(s.geom, c.geom))');
SELECT * FROM try('SELECT array_agg((SELECT count(*) FROM spots s JOIN circles c ON st_gpu_intersects(s.geom, c.geom) WHERE s.id > i * 99 AND c.id < 1000 - i * 99)) FROM generate_series(0, 2) i');
SELECT shown('UPDATE spots s SET zone = c.id FROM circles c WHERE st_gpu_contains(c.geom, s.geom)', 'Reader');
SELECT count(zone) = (SELECT count(*) FROM circles) AS has_all, bool_and(zone = id) AS is_right FROM spots;
SELECT count(*) FROM (SELECT FROM spots s JOIN zones z ON st_gpu_intersects(z.geom, s.geom) LIMIT 3) first_rows;
SELECT row_count < 1000 AS has_read_little FROM shoal_last_run();
ROLLBACK;
-- A row of the larger side is expected to meet a few of the other, and not a fixed share of them.
SELECT shown('SELECT FROM spots s JOIN spots t ON st_gpu_intersects(s.geom, ST_Centroid(t.geom))', 'Plan Rows')::float8 < 30000 AS is_modest;

-- Sides without rows, and distances that are NULL or come from a parameter
SELECT * FROM try('SELECT count(*) FROM few s LEFT JOIN zones z ON st_gpu_intersects(z.geom, s.geom) AND z.id % 2 = 2');
SELECT * FROM try('SELECT count(*), count(z.id) FROM few s LEFT JOIN zones z ON st_gpu_dwithin(z.geom, s.geom, (SELECT NULL::float8))');
SET plan_cache_mode = force_generic_plan;
PREPARE near(float8) AS SELECT count(*) FROM spots s JOIN zones z ON st_gpu_dwithin(z.geom, s.geom, $1) WHERE s.id < 100;
EXECUTE near(0);
EXECUTE near(0.5);
EXECUTE near(NULL);
SELECT sqlstate_of('EXECUTE near(-1)');
RESET plan_cache_mode;

-- Rescans that change the distance, the streamed side or the indexed side
SELECT * FROM try('SELECT array_agg((SELECT count(*) FROM few s JOIN zones z ON st_gpu_dwithin(z.geom, s.geom, i))) FROM generate_series(0, 2) i');
SELECT * FROM try('SELECT array_agg((SELECT count(*) FROM few s RIGHT JOIN (SELECT * FROM zones WHERE id < 9) z ON st_gpu_intersects(z.geom, s.geom) AND s.id > i * 300)) FROM generate_series(0, 2) i');
SELECT * FROM try('SELECT array_agg((SELECT count(*) FROM few s JOIN zones z ON st_gpu_intersects(z.geom, s.geom) WHERE z.id < i)) FROM generate_series(0, 2) i');

-- Cursors and writes
BEGIN;
DECLARE pairs SCROLL CURSOR FOR SELECT z.id FROM spots s JOIN zones z ON st_gpu_within(s.geom, z.geom) WHERE s.id IN (4141, 4142, 4143);
FETCH ALL FROM pairs;
FETCH BACKWARD 2 FROM pairs;
SELECT joins_of('UPDATE spots s SET zone = z.id FROM zones z WHERE st_gpu_contains(z.geom, s.geom)');
UPDATE spots s SET zone = z.id FROM zones z WHERE st_gpu_contains(z.geom, s.geom);
SELECT count(*) FROM spots WHERE zone = id / 1000 * 10 + id % 100 / 10;
DELETE FROM zones z WHERE NOT EXISTS (SELECT FROM spots s WHERE st_gpu_intersects(z.geom, s.geom));
SELECT count(*) FROM zones;
ROLLBACK;

-- PostGIS's errors, and its answers for invalid polygons
SELECT count(*) FROM few s JOIN zones z ON st_gpu_intersects(z.geom, ST_SetSRID(s.geom, 4326));
CREATE TABLE invalid AS
SELECT ST_SetSRID(text::geometry, 3857) AS geom
FROM unnest(ARRAY['POLYGON((0 0, 40 40, 40 0, 0 40, 0 0))', 'POLYGON((0 0, 9 0, 9 9, 0 0), (20 20, 30 20, 30 30, 20 20))']) text;
SELECT * FROM try('SELECT count(*), sum(id) FROM spots s JOIN invalid i ON st_gpu_intersects(i.geom, s.geom)');

-- These are left to the server: a distance of both sides, a volatile argument, and a selective equality
SELECT joins_of('SELECT FROM few s JOIN zones z ON st_gpu_dwithin(z.geom, s.geom, z.id + s.id)');
SELECT joins_of('SELECT FROM few s JOIN zones z ON st_gpu_dwithin(z.geom, s.geom, random())');
SELECT joins_of('SELECT FROM spots s JOIN spots t ON s.id = t.id AND st_gpu_dwithin(s.geom, t.geom, 1000)');

-- PostGIS's own names
SELECT joins_of('SELECT FROM spots s JOIN zones z ON ST_Intersects(z.geom, s.geom)');
SET shoal.postgis_joins = on;
SELECT call, (try(format('SELECT count(*) FROM few s JOIN zones z ON %s', call))).plan
FROM unnest(ARRAY['ST_Intersects(z.geom, s.geom)', 'ST_DWithin(z.geom, s.geom, 1)', 'ST_Contains(z.geom, s.geom)',
                  'ST_Within(s.geom, z.geom)', 'ST_Covers(z.geom, s.geom)', 'ST_CoveredBy(s.geom, z.geom)',
                  'ST_Touches(s.geom, z.geom)']) call;
SELECT count(*) FROM spots s JOIN zones z ON ST_CoveredBy(s.geom, z.geom);
CREATE TABLE places AS SELECT id, ST_Point(id / 1000.0, 0)::geography AS geog FROM generate_series(1, 100) id;
SELECT * FROM try('SELECT count(*) FROM places a JOIN places b ON ST_DWithin(a.geog, b.geog, 111.25)');
SELECT * FROM try('SELECT count(*) FROM places a JOIN places b ON ST_DWithin(a.geog, b.geog, 111.25, false)');
RESET shoal.postgis_joins;

-- An index serves a constant and a few rows, but not all rows
CREATE INDEX ON spots USING gist (geom);
CREATE INDEX ON places USING gist (geog);
SELECT * FROM try('SELECT count(*) FROM spots WHERE st_gpu_within(geom, ST_MakeEnvelope(0, 0, 3, 3, 3857))');
SELECT * FROM try('SELECT count(*) FROM places WHERE st_gpu_dwithin(geog, ST_Point(0, 0)::geography, 500)');
SELECT * FROM try('SELECT count(*) FROM zones z JOIN spots s ON st_gpu_dwithin(z.geom, s.geom, 1) WHERE z.id < 2');
SELECT * FROM try('SELECT count(*) FROM spots t JOIN spots s ON st_gpu_intersects(t.geom, s.geom)');

SET client_min_messages = warning;
DROP SCHEMA join_plans CASCADE;
