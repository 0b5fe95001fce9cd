-- The inputs of jobs.cpp. The at sign stands for "small" or "large".
CREATE TABLE @_points AS
SELECT id, ST_Point(sqrt(n) * abs(hashint4(id)) / 2 ^ 31, sqrt(n) * abs(hashint4(-id)) / 2 ^ 31) AS geom
FROM CAST(current_setting('shoal_test.rows') AS int) n, generate_series(1, n) id;

CREATE TABLE @_a AS
SELECT id, md5(id::text) AS code, ST_Expand(geom, 0.7) AS geom FROM @_points WHERE id % 3 = 0;
CREATE TABLE @_b AS SELECT id, ST_Translate(geom, 0.3, 0.2) AS geom FROM @_a;
CREATE VIEW @_both AS SELECT id, geom, false AS is_b FROM @_a UNION ALL SELECT -id, geom, true FROM @_b;

CREATE TABLE @_vectors AS
SELECT id, ARRAY(SELECT (abs(hashint4(id * 32 + d)) / 2 ^ 31)::real FROM generate_series(1, 32) d) AS v
FROM @_points WHERE id % 20 = 0 OR id < 20;

-- A grid of streets, and cars that drive along it with a fix every two seconds.
CREATE TABLE @_roads AS
SELECT row_number() OVER () AS id, ST_MakeLine(ST_Point(x, y), ST_Point(x + east, y + 100 - east)) AS geom
FROM CAST(current_setting('shoal_test.rows') AS int) n, generate_series(0, 1500, 100) x,
     generate_series(0, n / 2, 100) y, unnest('{0, 100}'::int[]) east;
CREATE TABLE @_fixes AS
SELECT id, id / 50 AS car, to_timestamp(2 * id) AS ts,
       ST_Point(id % 50 * 25 + hashint4(id) % 5, id / 200 * 100 + hashint4(-id) % 5) AS geom
FROM @_points WHERE id <= 50000;

CREATE TABLE @_sequences AS SELECT id / 20 AS id, array_agg(1 + (hashint4(id) & 3) % 3 ORDER BY id) AS obs FROM @_points GROUP BY 1;
CREATE TABLE @_sequence AS SELECT array_agg(1 + (hashint4(id) & 3) % 3 ORDER BY id) AS obs FROM @_points;
CREATE TABLE @_model AS
SELECT hmm_categorical(array_fill(1 / 40.0, ARRAY[40]), array_agg(transition), array_agg(emission)) AS model
FROM generate_series(1, 40) i,
     LATERAL (SELECT ARRAY(SELECT CASE WHEN i = j THEN 0.61 ELSE 0.01 END FROM generate_series(1, 40) j) AS transition,
                     ARRAY[i / 100.0, 0.5 - i / 100.0, 0.5] AS emission) state;
ANALYZE @_points, @_a, @_b, @_vectors, @_roads, @_fixes, @_sequences, @_sequence, @_model;
