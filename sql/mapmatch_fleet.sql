-- What a fleet bills by: distances, visits and their times, gaps, units, and the roads' spatial index.
CREATE SCHEMA mapmatch_fleet;
SET search_path = mapmatch_fleet, public;
SET timezone = 'UTC';
SET datestyle = 'ISO';

-- A street of three roads, the second drawn backwards. The van stands for a minute at 400 m.
CREATE TABLE roads AS SELECT id, line::geometry AS geom
FROM (VALUES (1, 'LINESTRING(0 0, 200 0)'), (2, 'LINESTRING(300 0, 200 0)'), (3, 'LINESTRING(300 0, 5000 0)')) v (id, line);
CREATE TABLE van AS SELECT to_timestamp(seconds) AS ts, ST_Point(x, 0) AS geom
FROM (VALUES (0, 50), (10, 150), (30, 350), (35, 400), (95, 400), (105, 500)) v (seconds, x);
CREATE VIEW matches AS SELECT ts, (m).* FROM (SELECT ts, st_gpu_mapmatch(geom, ts, 'roads') OVER (ORDER BY ts) AS m FROM van) matched;
SELECT ts::time, edge_id, route, round(driven::numeric, 6) AS driven, ST_AsText(path, 6) AS path, confidence > 0.95 AS is_sure FROM matches;
SELECT used_the_expected_device();
SELECT v.edge_id, v.forward, round(from_fraction::numeric, 4) AS from_fraction, round(to_fraction::numeric, 4) AS to_fraction,
       round(length::numeric, 6) AS length, entered_at::time, left_at::time, ST_AsText(geom, 6)
FROM matches, unnest(visits) v;

-- Visits have no times without ts, and those of the session's clock with a ts that has no zone
SELECT count(*), count(entered_at) + count(left_at) AS times
FROM (SELECT st_gpu_mapmatch(geom, NULL, 'roads') OVER (ORDER BY ts) AS m FROM van) matched, unnest((m).visits);
SET timezone = 'Asia/Tokyo';
SELECT min(entered_at), max(left_at)
FROM (SELECT st_gpu_mapmatch(geom, ts AT TIME ZONE 'UTC', 'roads') OVER (ORDER BY ts) AS m FROM van) matched, unnest((m).visits);
SET timezone = 'UTC';

-- Without ORDER BY, the fixes are taken in the order of ts
SELECT sum((m).driven), max((m).piece)
FROM (SELECT st_gpu_mapmatch(geom, ts, 'roads') OVER () AS m FROM (SELECT * FROM van ORDER BY md5(ts::text) OFFSET 0) shuffled) matched;

-- A gap, a step back in time, a jump, and a gap that only unmatched fixes fill
CREATE FUNCTION pieces(seconds float8[], x float8[], max_gap interval DEFAULT '10 minutes', max_speed float8 DEFAULT NULL) RETURNS text
LANGUAGE sql AS $$
    SELECT format('%s, %s m', array_agg((m).piece ORDER BY i), round(sum((m).driven)))
    FROM (SELECT i, st_gpu_mapmatch(ST_Point(abs(x), CASE WHEN x < 0 THEN 900 ELSE 0 END), to_timestamp(seconds), 'roads',
                                    max_gap => max_gap, max_speed => max_speed) OVER (ORDER BY i) AS m
          FROM unnest(seconds, x) WITH ORDINALITY fix (seconds, x, i)) matched $$;
SELECT pieces('{0,10,611,621}', '{400,500,3000,3100}'), pieces('{0,10,610,620}', '{400,500,3000,3100}') AS at_the_limit,
       pieces('{0,10,611,621}', '{400,500,3000,3100}', '30 days') AS long_limit;
SELECT pieces('{20,30,0,10}', '{400,500,600,700}') AS back_in_time;
SELECT pieces('{0,10,20,30,40,50}', '{400,500,600,2000,2100,2200}') AS jump,
       pieces('{0,10,20,30,40,50}', '{400,500,600,2000,2100,2200}', max_speed => 600) AS allowed;
SELECT pieces('{0,10,400,800,810}', '{400,500,-1000,1500,1600}') AS unmatched_between;
SELECT pieces('{0}', '{400}', '0 s');
SELECT pieces('{0}', '{400}', max_speed => 0);
SELECT st_gpu_mapmatch(geom, ts, 'roads', mode => 'boat') OVER () FROM van;

-- An accuracy that the receiver does not know is estimated
SELECT accuracy, count(m) FROM (SELECT accuracy, st_gpu_mapmatch(geom, ts, 'roads', accuracy) OVER (PARTITION BY accuracy) AS m
                                FROM van, unnest('{0, -1, NaN}'::float8[]) accuracy) matched GROUP BY 1 ORDER BY 1;

-- The same drive, 35 m from its road, in degrees, metres, feet and Web Mercator. Results keep the SRID's unit.
-- One road is on another continent.
CREATE TABLE avenues AS SELECT id, line::geometry(LineString, 4326) AS geom
FROM (VALUES (1, 'LINESTRING(-74 40.7, -74 40.72)'), (2, 'LINESTRING(15 0, 15.1 0)')) v (id, line);
SELECT srid, count(m), round(avg((m).distance)) AS distance, round(sum((m).driven)) AS driven
FROM (SELECT srid, st_gpu_mapmatch(ST_Transform(ST_Point(-74 + 0.000414 * (i % 5 = 0)::int, 40.701 + i / 1e3, 4326), srid), to_timestamp(10 * i), 'avenues')
                   OVER (PARTITION BY srid ORDER BY i) AS m
      FROM generate_series(0, 10) i, unnest('{2263, 3857, 4326, 32618}'::int[]) srid) matched
GROUP BY 1 ORDER BY 1;

-- With a spatial index, a short trace reads few rows and gets the same result. The sequence counts the rows.
CREATE TABLE town AS
SELECT row_number() OVER () AS id, (x + y) % 7 = 0 AS oneway,
       ST_MakeLine(ST_Point(10 + x / 200.0, 50 + y / 300.0, 4326), ST_Point(10 + (x + east) / 200.0, 50 + (y + 1 - east) / 300.0, 4326)) AS geom
FROM generate_series(0, 69) x, generate_series(0, 69) y, generate_series(0, 1) east;
CREATE TABLE utm_town AS SELECT id, oneway, ST_Transform(geom, 32632)::geometry(LineString, 32632) AS geom FROM town;
CREATE TABLE round_town AS SELECT id, oneway, geom::geography FROM town;
CREATE SEQUENCE rows_read;
CREATE FUNCTION counted(oneway bool) RETURNS bool STABLE LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('rows_read'); RETURN oneway; END $$;
CREATE VIEW counted_town AS SELECT id, counted(oneway) AS oneway, geom FROM town;
CREATE VIEW counted_utm_town AS SELECT id, counted(oneway) AS oneway, geom FROM utm_town;
CREATE VIEW counted_round_town AS SELECT id, counted(oneway) AS oneway, geom FROM round_town;
CREATE TABLE errands AS
SELECT trip, to_timestamp(10 * i) AS ts, ST_Point(10.02 + trip / 200.0 + least(i, 10) / 1e3, 50.10002 + greatest(i - 10, 0) / 1500.0, 4326) AS geom
FROM generate_series(1, 50) trip, generate_series(1, 19) i;
CREATE FUNCTION errand(roads regclass, srid int, trips int, OUT matched bigint, OUT digest text, OUT rows_read bigint) LANGUAGE sql AS $$
    SELECT setval('rows_read', 1);
    SELECT count(m), md5(string_agg(m::text, '' ORDER BY own, ts)), currval('rows_read') - 1
    FROM generate_series(1, trips) own,
         LATERAL (SELECT ts, st_gpu_mapmatch(ST_Transform(geom, srid), ts, roads) OVER (ORDER BY ts) AS m FROM errands WHERE trip = own) matched $$;
CREATE VIEW errand_results AS
SELECT * FROM unnest('{counted_town, counted_utm_town, counted_round_town}'::regclass[]) roads, unnest('{4326, 3857}'::int[]) srid,
              unnest('{1, 50}'::int[]) trips, errand(roads, srid, trips);
CREATE TABLE without_index AS TABLE errand_results;
CREATE INDEX ON town USING gist (geom);
CREATE INDEX ON utm_town USING gist (geom);
CREATE INDEX ON round_town USING gist (geom);
ANALYZE town, utm_town, round_town;
SELECT roads, srid, trips, a.matched, a.digest = b.digest AS is_same, b.rows_read AS without_index,
       a.rows_read < CASE trips WHEN 1 THEN 300 ELSE 1.5 * b.rows_read END AS reads_few
FROM errand_results a JOIN without_index b USING (roads, srid, trips) ORDER BY roads::text, 2, 3;

SET client_min_messages = warning;
DROP SCHEMA mapmatch_fleet CASCADE;
