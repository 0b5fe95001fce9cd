-- Inputs whose units or precision could silently change the clusters.
CREATE SCHEMA units;
SET search_path = units, public;

-- A large eps raises the NOTICE in every longitude and latitude system, and in no other
CREATE TABLE places (id int PRIMARY KEY, geom geometry);
INSERT INTO places VALUES (1, 'SRID=4269;POINT(0 0)'), (2, 'SRID=4269;POINT(1 1)');
SELECT gpu_dbscan(geom, 500, 2) OVER () FROM places;
SELECT gpu_dbscan(ST_SetSRID(ST_Expand(geom, 0.1), 4258), 500, 2) OVER () FROM places;
SELECT * FROM gpu_dbscan_clusters('places', 500, 2);
SELECT count(cluster) FROM (
    SELECT gpu_dbscan(ST_SetSRID(geom, srid), 500, 2) OVER (PARTITION BY srid) AS cluster
    FROM places, unnest('{0,3857,26918,990000}'::int[]) srid) labelled;

-- Functions that rank distances raise it whatever the size of the distances
SELECT count(*) FROM gpu_knn('places');
SELECT gpu_hdbscan(geom, 2) OVER () FROM places;
SELECT gpu_hdbscan(geom::geography, 2) OVER (), gpu_kdistance(ST_SetSRID(geom, 3857), 1) OVER () FROM places;

-- Geography is measured on its SRID's spheroid: WGS 84, Clarke 1866, a sphere, and Mars
CREATE TABLE pairs AS
SELECT srid, id, ST_Point(10 + id / 10.0, 50 + id / 10.0, srid)::geography AS geog
FROM unnest('{4326,4267,4047,104905}'::int[]) srid, generate_series(1, 2) id;
SELECT srid, round(metres) AS metres, abs(measured / metres - 1) < 1e-6 AS agrees, just_within, just_beyond
FROM (SELECT srid, id, metres, gpu_kdistance(geog, 2) OVER w AS measured,
             gpu_dbscan(geog, metres + 0.02, 2) OVER w AS just_within, gpu_dbscan(geog, metres - 0.02, 2) OVER w AS just_beyond
      FROM pairs JOIN (SELECT srid, ST_Distance(a.geog, b.geog) AS metres FROM pairs a JOIN pairs b USING (srid)
                       WHERE a.id < b.id) distances USING (srid)
      WINDOW w AS (PARTITION BY srid)) measured
WHERE id = 1 ORDER BY srid;
CREATE VIEW on_mars AS SELECT id, geog FROM pairs WHERE srid = 104905;
SELECT * FROM gpu_dbscan_clusters('on_mars', 8000, 2);

-- A date or a timestamp counts as written, although the day on which the clocks go back has 25 hours
CREATE DOMAIN day AS date;
CREATE TABLE visits AS SELECT ST_Point(0, 0) AS geom, unnest('{2024-11-03,2024-11-04}'::date[]) AS d;
CREATE FUNCTION clustered(ts text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE result bigint;
BEGIN
    EXECUTE format('SELECT count(c) FROM (SELECT gpu_dbscan(geom, 1, 2, ts => %s, eps_time => ''1 day'') OVER () c FROM visits) l', ts)
    INTO result;
    RETURN result;
END $$;
SET timezone = 'America/New_York';
SELECT ts, clustered(ts) FROM unnest(ARRAY['d', 'd::timestamp', 'd::day', 'd::timestamptz']) ts;
SET shoal.enable_scan = off;
SELECT clustered('d');
RESET shoal.enable_scan;
-- The clocks skip the hour from 02:00
SELECT t::time, gpu_dbscan(ST_Point(0, 0), 1, 2, ts => t, eps_time => '45 min') OVER (ORDER BY t)
FROM unnest('{2024-03-10 01:45,2024-03-10 02:30,2024-03-10 03:30}'::timestamp[]) t;
-- An interval is as long as extract() says
SELECT DISTINCT length, seconds_more, cluster FROM (
    SELECT length, seconds_more,
           gpu_dbscan(ST_Point(0, 0), 1, 2, ts => to_timestamp(i * (extract(epoch FROM length) + seconds_more)), eps_time => length)
               OVER (PARTITION BY length, seconds_more) AS cluster
    FROM unnest('{1 year,14 mons,1 year -1 mon 2 days}'::interval[]) length, generate_series(0, 1) seconds_more,
         generate_series(0, 1) i) labelled
ORDER BY 1, 2;
RESET timezone;

-- Whole numbers that float8 would round are refused
CREATE DOMAIN tick AS bigint;
CREATE TABLE ticks (id int PRIMARY KEY, x bigint);
INSERT INTO ticks VALUES (1, 1700000000000000000), (2, 1700000000000000120);
CREATE FUNCTION outcomes(expression text, metric text DEFAULT 'euclidean') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE VIEW items AS SELECT id, %s AS x FROM ticks', expression);
    expression := concat_ws(' ',
        sqlstate_of(format('SELECT gpu_dbscan(x, 100, 2, %L) OVER () FROM items', metric)),
        sqlstate_of(format('SELECT gpu_kdistance(x, 2, %L) OVER () FROM items', metric)),
        sqlstate_of(format('SELECT * FROM gpu_dbscan_clusters(''items'', 100, 2, col => ''x'', metric => %L)', metric)));
    DROP VIEW items;
    RETURN expression;
END $$;
SELECT expression, outcomes(expression) FROM unnest(ARRAY[
    'x', '-x', 'x::tick', 'x::numeric', 'ARRAY[1, x]', 'ARRAY[x]::tick[]', 'ARRAY[0.5, x]',
    '9007199254740991 + id', '9223372036854775807', '9007199254740992.5',
    '9007199254740990 + id', '(-9223372036854775808)::bigint', 'x / 256 * 256', 'ARRAY[0.1, x / 256 * 256]',
    $$'Infinity'::numeric$$, 'x::float8']) expression;
SELECT outcomes('ARRAY[1, x]', 'cosine');
SELECT gpu_dbscan(x, 100, 2) OVER (ORDER BY id) FROM ticks;
SELECT gpu_dbscan(x - 1700000000000000000, 100, 2) OVER (ORDER BY id) FROM ticks;

-- The cosine takes vectors of any length
SELECT scale, round(min(distance)::numeric, 6) AS distance
FROM (SELECT scale, gpu_kdistance(ARRAY[scale, i * scale] || array_fill(0.0::float8, ARRAY[zeros]), 2, 'cosine')
                        OVER (PARTITION BY scale, zeros) AS distance
      FROM unnest('{1e-300,1e-80,1,1e80,1e300}'::float8[]) scale, generate_series(0, 1) i, unnest('{1,9}'::int[]) zeros) measured
GROUP BY scale HAVING min(distance) = max(distance) ORDER BY scale;

-- Distances that float8 cannot hold are refused, but only where they would decide something
CREATE FUNCTION magnitudes(expression text, eps float8) RETURNS text LANGUAGE plpgsql AS $$
DECLARE result text;
BEGIN
    EXECUTE format('CREATE VIEW items AS SELECT id, %s AS x FROM unnest(''{0,10,11,30}''::int[]) id', expression);
    result := concat_ws(' ',
        sqlstate_of(format('SELECT gpu_dbscan(x, %s, 2) OVER () FROM items', eps)),
        sqlstate_of('SELECT gpu_hdbscan(x, 2) OVER () FROM items'),
        sqlstate_of('SELECT * FROM gpu_knn(''items'', a_col => ''x'')'));
    DROP VIEW items;
    RETURN result;
END $$;
SELECT expression, eps::float8, magnitudes(expression, eps) FROM (VALUES
    ('id * 1e160::float8', 2e160), ('id * 1e160::float8', 1), ('ST_Point(id * 1e160, 0)', 2e160),
    ('ST_MakeLine(ST_Point(id * 1e160, 0), ST_Point(id * 1e160, 1))', 2e160),
    ('id * 1e-170::float8', 2e-170), ('ST_Point(1, id * 1e-170)', 0), ('ARRAY[id, id * 1e-170]::float8[]', 0),
    ('id * 1e140::float8', 2e140), ('id * 1e-120::float8', 2e-120)) v (expression, eps);

SET client_min_messages = warning;
DROP SCHEMA units CASCADE;
