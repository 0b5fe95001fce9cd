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

-- The day on which the clocks go back has 25 hours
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
SELECT clustered('d');
SELECT clustered('d::timestamp');
SELECT clustered('d::day');
SELECT clustered('coalesce(d, now())');
-- No NOTICE for the remedy, or where the clocks no longer change
SELECT clustered($$d::timestamp AT TIME ZONE 'UTC'$$);
SET timezone = 'Asia/Tokyo';
SELECT clustered('d');
SET timezone = 'UTC';
SELECT clustered('d');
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

SET client_min_messages = warning;
DROP SCHEMA units CASCADE;
