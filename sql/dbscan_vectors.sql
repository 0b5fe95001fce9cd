-- The window functions on numbers and vectors.
CREATE SCHEMA vectors;
SET search_path = vectors, public;
CREATE TABLE items (n int, vec int[]);
INSERT INTO items VALUES (1, '{0,0}'), (2, '{3,4}'), (3, NULL), (4, '{30,40}'), (5, '{30,45}'), (6, '{-9,0}');

SELECT n, vec, gpu_dbscan(vec, 5, 2) OVER w AS euclidean, gpu_dbscan(vec, 5, 2, 'Manhattan') OVER w AS manhattan,
       gpu_dbscan(vec, 0, 2, 'COSINE') OVER w AS cosine, gpu_dbscan(vec, 'Infinity', 1, 'cosine') OVER w AS any_angle,
       gpu_dbscan_detail(vec, 5, 4, weight => nullif(n, 5)) OVER w AS weighted
FROM items WINDOW w AS (ORDER BY n);
SELECT used_the_expected_device();

SELECT n, gpu_kdistance(vec, 2) OVER w AS euclidean, gpu_kdistance(vec, 2, 'manhattan') OVER w AS manhattan,
       gpu_kdistance(vec, 4, 'cosine') OVER w AS cosine, gpu_kdistance(vec, 5, 'cosine') OVER w AS too_few
FROM items WINDOW w AS (ORDER BY n);
SELECT used_the_expected_device();

-- Every way to hold the same numbers
CREATE DOMAIN amount AS numeric;
CREATE DOMAIN embedding AS real[];
CREATE TYPE pair AS (x int, y int);
CREATE FUNCTION elements(p pair) RETURNS real[] STRICT RETURN ARRAY[p.x, p.y];
CREATE CAST (pair AS real[]) WITH FUNCTION elements;
CREATE FUNCTION labels(expression text) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE result int[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT gpu_dbscan(%s, 5, 2) OVER (ORDER BY n) FROM items)', expression) INTO result;
    RETURN result;
END $$;
SELECT expression, labels(expression) FROM unnest(ARRAY[
    'vec::int2[]', 'vec::int8[]', 'vec::real[]', 'vec::float8[]', 'vec::numeric[]', 'vec::amount[]', 'vec::embedding',
    '(''[7:8]='' || vec::text)::int[]', 'nullif(ARRAY[vec], ''{}'')',
    'CASE WHEN n <> 3 THEN (vec[1], vec[2])::pair END',
    'vec[1]::int2', 'vec[1]', 'vec[1]::int8', 'vec[1]::real', 'vec[1]::float8', 'vec[1]::numeric', 'vec[1]::amount']) expression;

-- Elements keep the precision of float8
SELECT x, gpu_dbscan(ARRAY[x], 1, 2) OVER w AS short, gpu_dbscan(array_fill(x::numeric, '{9}'), 3, 2) OVER w AS long
FROM unnest('{4000000000000001,4000000000000002,4000000000000004}'::bigint[]) x WINDOW w AS (ORDER BY x);

-- A numeric becomes the float8 that the server's cast gives, whatever its digits and its exponent
CREATE TABLE decimals AS
SELECT row_number() OVER () AS id, x
FROM (SELECT (hashint8extended(i, 0) % (10 ^ (1 + i % 19)::numeric) || 'e' || i % 47 - 42)::numeric FROM generate_series(1, 20000) i
      UNION SELECT unnest('{0,1e-20,1e-21,1e-70,1e20,1e22,0.9007199254740992,0.9007199254740993,-9007199254740992}'::numeric[])) drawn (x)
WHERE abs(x) <= 2 ^ 53 OR x IN (1e20, 1e22);
CREATE VIEW floats AS SELECT id, x::float8 FROM decimals;
SELECT count(*) > 15000 AS has_rows, max(distance) FROM gpu_knn('decimals', 'floats', metric => 'manhattan', a_col => 'x', b_col => 'x');

-- An infinite element is near nothing
SELECT x, gpu_dbscan(x, 'Infinity', 2) OVER w AS number, gpu_dbscan(array_fill(x, '{9}'), 'Infinity', 2) OVER w AS long,
       gpu_dbscan(ARRAY[x, 1], 2, 1, 'cosine') OVER w AS cosine, gpu_kdistance(array_fill(x, '{9}'), 2) OVER w
FROM unnest('{-Infinity,1,2,Infinity,Infinity}'::real[]) x WINDOW w AS (ORDER BY x);

-- From the shortest vector to the longest: rows differ by 1 in the last element, but for one gap of 2
SELECT length, array_agg(cluster ORDER BY n) FROM (
    SELECT length, n, gpu_dbscan(array_fill(0.1::float8, ARRAY[length - 1]) || (n + n / 3)::float8, 1, 2) OVER (PARTITION BY length ORDER BY n) AS cluster
    FROM unnest('{1,2,3,4,6,7,33,1025,16000}'::int[]) length, generate_series(0, 5) n) labelled
GROUP BY 1 ORDER BY 1;
SELECT used_the_expected_device();

SELECT gpu_dbscan(vec, 1, 1) OVER (), gpu_kdistance(vec, 1) OVER () FROM items WHERE vec IS NULL;

SET client_min_messages = warning;
DROP SCHEMA vectors CASCADE;
