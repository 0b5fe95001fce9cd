-- gpu_knn and gpu_knn_text.
CREATE SCHEMA knn;
SET search_path = knn, public;
CREATE TABLE shops (shop int PRIMARY KEY, name text, x int, geom geometry);
INSERT INTO shops
SELECT shop, name, x, ST_Point(x, 0)
FROM (VALUES (10, 'a', 4), (9, 'b', 0), (-1, 'c', NULL), (3, 'd', 2), (7, 'e', 2), (5, 'f', 40)) v (shop, name, x);
INSERT INTO shops VALUES (6, 'g', NULL, 'POINT EMPTY');
CREATE TABLE homes (id bigint, geom geometry);
INSERT INTO homes VALUES (2, 'LINESTRING(30 3, 50 3)'), (1, 'POINT(1 0)'), (3, NULL), (4, 'POLYGON((3 -1, 5 -1, 4 1, 3 -1))');

-- Of equally near rows, the lower key comes first. NULL and EMPTY have no neighbours, and are nobody's.
SELECT * FROM gpu_knn('shops');
SELECT function_name, used_the_expected_device() FROM shoal_last_run();
SELECT * FROM gpu_knn('homes', 'shops', k => 2);
SELECT * FROM gpu_knn('shops', 'homes', max_distance => 1);
SELECT * FROM gpu_knn('shops', k => NULL, max_distance => 2);
SELECT * FROM gpu_knn_text('homes', 'shops', b_id => 'name');
-- The keys keep the order of their own type: 9 comes before 10.
SELECT * FROM gpu_knn_text('shops', k => 3) WHERE a_id = '3';
-- With b, a row finds itself too.
SELECT count(*), sum(distance) FROM gpu_knn('shops', 'shops');
SELECT count(*) FROM gpu_knn('shops', k => 2147483647);

CREATE VIEW nobody AS SELECT * FROM shops WHERE x IS NULL AND geom IS NULL;
CREATE VIEW one AS SELECT shop AS id, x, geom FROM shops WHERE shop = 5;
CREATE TABLE nothing (id int, x int, geom geometry);
SELECT (SELECT count(*) FROM gpu_knn('one')) AS alone,
       (SELECT count(*) FROM gpu_knn('nothing', 'homes')) AS no_a,
       (SELECT count(*) FROM gpu_knn('homes', 'nothing')) AS no_b,
       (SELECT count(*) FROM gpu_knn('homes', 'nobody', b_id => 'shop')) AS only_nulls,
       (SELECT count(*) FROM gpu_knn('nothing', 'shops', a_col => 'x', b_col => 'x')) AS no_numbers;

-- A cursor reads the pairs in any order.
BEGIN;
DECLARE pairs SCROLL CURSOR FOR SELECT * FROM gpu_knn('shops', k => 2);
FETCH LAST FROM pairs;
FETCH BACKWARD 2 FROM pairs;
FETCH ABSOLUTE 2 FROM pairs;
COMMIT;

-- Random rows, with many ties and copies, against all pairs
CREATE TABLE items AS
SELECT id * 37 % 211 AS id, CASE WHEN id % 19 > 0 THEN ST_Point(x, y) END AS point,
       CASE id % 4 WHEN 0 THEN ST_Point(9 * x, 9 * y) WHEN 1 THEN ST_MakeEnvelope(9 * x, 9 * y, 9 * x + z + 1, 9 * y + 4)
                   WHEN 2 THEN ST_MakeLine(ST_Point(9 * x, 9 * y), ST_Point(9 * x, 9 * y + z)) END AS shape,
       ST_Point(179.9 + x / 70.0 - CASE WHEN x > 7 THEN 360 ELSE 0 END, 60 + y / 90.0 + id / 1e5)::geography AS geog,
       ARRAY[x, y, z]::real[] AS short, ARRAY[x, y, z]::float8[] AS short8,
       CASE WHEN id % 23 > 0 THEN ARRAY[x, y, z, x % 2, y % 2, z % 2, x % 3, y % 3, 1] END AS long
FROM generate_series(1, 160) id, LATERAL (VALUES (hashint4(id) & 15, hashint4(-id) & 7, hashint4(id + 999) & 3)) v (x, y, z);
CREATE VIEW few AS SELECT * FROM items WHERE id % 5 = 0;

CREATE FUNCTION apart(a float8[], b float8[], metric text) RETURNS float8 STRICT RETURN (
    SELECT CASE metric WHEN 'euclidean' THEN sqrt(sum((x - y) * (x - y))) WHEN 'manhattan' THEN sum(abs(x - y))
                       ELSE 1 - sum(x * y) / nullif(sqrt(sum(x * x) * sum(y * y)), 0) END
    FROM unnest(a, b) element (x, y));
CREATE FUNCTION apart(a geometry, b geometry, metric text) RETURNS float8 RETURN ST_Distance(a, b);
CREATE FUNCTION apart(a geography, b geography, metric text) RETURNS float8 RETURN ST_Distance(a, b);

CREATE FUNCTION compare(a regclass, b regclass, a_col name, b_col name, k int, radius float8, metric text,
                        OUT pairs int, OUT wrong int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($query$
        WITH measured AS MATERIALIZED (
            SELECT a.id AS a_id, b.id AS b_id, apart(a.%I, b.%I, $5) AS distance
            FROM %s a JOIN %s b ON $2 IS NOT NULL OR a.id <> b.id
        ), ranked AS (
            SELECT *, row_number() OVER (PARTITION BY a_id ORDER BY distance, b_id) AS rank FROM measured WHERE distance <= $4
        )
        SELECT count(*), count(*) FILTER (WHERE (abs(found.distance - expected.distance) <= 1e-6 * expected.distance) IS NOT TRUE)
        FROM gpu_knn($1, $2, $3, $4, $5, a_col => $6, b_col => $7) found
        FULL JOIN (SELECT * FROM ranked WHERE $3 IS NULL OR rank <= $3) expected USING (a_id, b_id, rank)$query$,
        a_col, coalesce(b_col, a_col), a, coalesce(b, a))
    INTO pairs, wrong USING a, b, k, radius, metric, a_col, b_col;
END $$;

SELECT a_col, b_col, k, radius, metric, pairs, wrong
FROM (VALUES ('items', NULL, 'point', NULL, 5, 'Infinity'::float8, 'euclidean'), ('items', NULL, 'point', NULL, NULL, 2, 'euclidean'),
             ('items', NULL, 'shape', NULL, 3, 'Infinity', 'euclidean'), ('few', 'items', 'point', 'shape', 4, 9, 'euclidean'),
             ('few', 'items', 'shape', 'point', 2, 'Infinity', 'euclidean'), ('few', 'items', 'geog', 'geog', 4, 1500, 'euclidean'),
             ('few', 'items', 'short', 'short8', 6, 3, 'manhattan'), ('few', 'items', 'short8', 'short', 6, 'Infinity', 'cosine'),
             ('few', NULL, 'long', NULL, 3, 'Infinity', 'euclidean'), ('few', 'items', 'long', 'long', NULL, 6, 'manhattan'),
             ('items', 'few', 'long', 'long', 2, 0.02, 'cosine')) job (a, b, a_col, b_col, k, radius, metric),
     compare(a::regclass, b::regclass, a_col::name, b_col::name, k, radius, metric);
-- Geography at any distance: one set covers the Earth, and the others lie around two antipodes.
CREATE TABLE world AS
SELECT id, ST_Point(x * 180, y * 90)::geography AS anywhere, ST_Point(x * 2 - 4, y * 2 + 40)::geography AS spain,
       ST_Point(y * 2 + 176, x * 2 - 40)::geography AS new_zealand
FROM generate_series(1, 100) id, LATERAL (VALUES (hashint4(id) / 2.2e9, hashint4(id + 999) / 2.2e9)) v (x, y);
SELECT a_col, k, radius, pairs, wrong
FROM (VALUES ('anywhere', 'anywhere', 30, 'Infinity'::float8), ('anywhere', 'anywhere', NULL, 19000000),
             ('spain', 'new_zealand', 20, 'Infinity'), ('new_zealand', 'spain', NULL, 19900000)) job (a_col, b_col, k, radius),
     compare('world', 'world', a_col::name, b_col::name, k, radius, 'euclidean');
SELECT used_the_expected_device();

-- The planner expects k pairs for each row.
ANALYZE items;
CREATE FUNCTION planned_rows(call text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) SELECT * FROM ' || call INTO plan;
    RETURN plan -> 0 -> 'Plan' ->> 'Plan Rows';
END $$;
SELECT planned_rows($$gpu_knn('items', a_col => 'point')$$) AS one, planned_rows($$gpu_knn_text('items', 'few', k => 7)$$) AS seven;

-- What is refused
CREATE VIEW projected AS SELECT id, ST_SetSRID(geom, 3857) AS geom FROM homes;
CREATE VIEW degrees AS SELECT id, ST_SetSRID(geom, 4326) AS geom FROM homes;
CREATE VIEW twice AS SELECT id % 2 AS id, geom FROM homes;
CREATE VIEW damaged AS SELECT id, ARRAY[1, CASE WHEN id = 2 THEN 'NaN'::float8 ELSE 0 END] AS vec FROM homes;
CREATE FUNCTION refusal(call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE hint text;
BEGIN
    EXECUTE 'SELECT count(*) FROM ' || call;
    RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(E'\n  ', call, SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END $$;
\pset format unaligned
\pset tuples_only on
SELECT refusal(call) FROM unnest(ARRAY[
    $$gpu_knn(NULL)$$, $$gpu_knn('shops', 5)$$, $$gpu_knn('shops', k => 0)$$, $$gpu_knn('shops', k => NULL)$$,
    $$gpu_knn('shops', max_distance => -1)$$, $$gpu_knn('shops', max_distance => 'NaN')$$, $$gpu_knn('shops', max_distance => NULL)$$,
    $$gpu_knn('shops', metric => 'cosine')$$, $$gpu_knn('shops', b_col => 'x')$$, $$gpu_knn('shops', a_id => 'name')$$,
    $$gpu_knn('homes', 'projected')$$, $$gpu_knn('homes', 'items', b_col => 'geog')$$, $$gpu_knn('homes', 'items')$$,
    $$gpu_knn('items', 'items', a_col => 'short', b_col => 'long')$$, $$gpu_knn('homes', 'twice')$$,
    $$gpu_knn('damaged', a_col => 'vec')$$, $$gpu_knn('shops', a_col => 'name')$$,
    $$gpu_knn('items', 'damaged', a_col => 'short')$$, $$gpu_knn('items', 'homes', a_col => 'short')$$]) call;
SELECT count(*) FROM gpu_knn('degrees', max_distance => 500);

CREATE VIEW crowd AS
SELECT id, ST_Point(id, 0) AS point, ST_MakeLine(ST_Point(id, 0), ST_Point(id, 1)) AS line, array_fill(id, '{8}') AS vec
FROM generate_series(1, 20000) id;
SET shoal.memory_limit = '64MB';
SELECT refusal(format('gpu_knn(''crowd'', k => NULL, max_distance => 1e9, a_col => %L)', col)) FROM unnest('{point,line,vec}'::text[]) col;
RESET shoal.memory_limit;

SET client_min_messages = warning;
DROP SCHEMA knn CASCADE;
