-- st_gpu_mapmatch on drives whose true routes are known. Coordinates are in metres unless they have an SRID.
CREATE SCHEMA mapmatch_cases;
SET search_path = mapmatch_cases, public;
SELECT setseed(0.25);
CREATE FUNCTION noise(sigma float8) RETURNS float8 VOLATILE RETURN sigma * sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());
CREATE FUNCTION jittered(geom geometry, sigma float8) RETURNS geometry VOLATILE RETURN ST_Translate(geom, noise(sigma), noise(sigma));

CREATE TABLE fixes (trace text, seconds float8, geom geometry);
-- Adds a fix for each second of a drive along a line at 10 m/s.
CREATE PROCEDURE drive(name text, line geometry, start float8 DEFAULT 0, sigma float8 DEFAULT 3) BEGIN ATOMIC
    INSERT INTO fixes SELECT name, start + i, jittered(ST_LineInterpolatePoint(line, i * 10 / ST_Length(line)), sigma)
    FROM generate_series(0, floor(ST_Length(line) / 10)::int) i;
END;

-- A main street, 1 to 4, with a block of side streets to its north and a dead end to its south
CREATE TABLE roads (id int, oneway bool, geom geometry);
INSERT INTO roads VALUES
    (1, false, 'LINESTRING(0 0, 500 0)'), (2, false, 'LINESTRING(500 0, 560 0)'), (3, false, 'LINESTRING(1000 0, 560 0)'),
    (4, false, 'LINESTRING(1000 0, 3000 0)'), (5, false, 'LINESTRING(500 0, 500 60)'), (6, false, 'LINESTRING(500 60, 560 60)'),
    (7, false, 'LINESTRING(560 60, 560 0)'), (8, false, 'LINESTRING(1000 0, 1000 -200)'),
    -- A loop road, and a winding tunnel to another street
    (9, false, 'LINESTRING(3000 0, 3200 -200, 3400 0, 3200 200, 3000 0)'),
    (10, false, 'LINESTRING(0 0, -300 0, -900 500, -1500 0)'), (11, false, 'LINESTRING(-1500 0, -2000 0)'),
    -- A roundabout, whose line closes between the roads that meet it
    (12, false, 'LINESTRING(0 1000, 460 1000)'), (13, true, 'LINESTRING(500 960, 540 1000, 500 1040, 460 1000, 500 960)'),
    (14, false, 'LINESTRING(540 1000, 900 1000)'),
    -- Two carriageways, 12 m apart, and a one-way street with a way round
    (20, true, 'LINESTRING(0 2000, 2000 2000)'), (21, true, 'LINESTRING(2000 2012, 0 2012)'),
    (30, false, 'LINESTRING(0 4000, 400 4000)'), (31, true, 'LINESTRING(600 4000, 400 4000)'),
    (32, false, 'LINESTRING(400 4000, 500 4080, 600 4000)'), (33, false, 'LINESTRING(600 4000, 1000 4000)');

CREATE VIEW matches AS
SELECT trace, seconds, geom, (m).*
FROM (SELECT *, st_gpu_mapmatch(geom, to_timestamp(seconds), 'roads') OVER (PARTITION BY trace ORDER BY seconds) AS m FROM fixes) matched;
-- A minus sign marks a road that is driven against its line.
CREATE VIEW routes AS
SELECT trace, piece, array_agg(CASE WHEN is_forward THEN edge ELSE -edge END ORDER BY seconds, step) AS route,
       (SELECT count(*) FROM matches own WHERE own.trace = matches.trace AND edge_id IS NULL) AS unmatched
FROM matches, unnest(route, route_forward) WITH ORDINALITY entered (edge, is_forward, step)
GROUP BY trace, piece ORDER BY trace, piece;

-- Each column
INSERT INTO fixes VALUES ('columns', 0, 'POINT(100 3)'), ('columns', 10, 'POINT(250 -4)'), ('columns', 20, NULL),
                         ('columns', 40, 'POINT(670 2)'), ('columns', 50, 'POINT EMPTY');
SELECT edge_id, forward, fraction, ST_AsText(point, 6) AS point, distance, piece, route, route_forward, ST_AsText(path, 6) AS path
FROM matches ORDER BY seconds;
SELECT used_the_expected_device();
TRUNCATE fixes;

CALL drive('a wild fix', 'LINESTRING(100 0, 900 0)');
UPDATE fixes SET geom = 'POINT(530 2000)' WHERE seconds = 30;
CALL drive('a wild first and last fix', 'LINESTRING(100 0, 900 0)');
UPDATE fixes SET geom = 'POINT(530 2000)' WHERE trace = 'a wild first and last fix' AND seconds IN (0, 80);
CALL drive('three wild fixes', 'LINESTRING(100 0, 900 0)');
UPDATE fixes SET geom = ST_Translate(geom, 0, 900) WHERE trace = 'three wild fixes' AND seconds IN (20, 21, 22);
CALL drive('fixes that are no numbers', 'LINESTRING(100 0, 900 0)');
UPDATE fixes SET geom = ST_Point('NaN', 'Infinity') WHERE trace = 'fixes that are no numbers' AND seconds IN (0, 20, 21);
CALL drive('a tunnel', 'LINESTRING(300 0, 20 0)');
CALL drive('a tunnel', 'LINESTRING(-1520 0, -1900 0)', start => 215);
CALL drive('off the map', 'LINESTRING(1100 0, 1500 0, 1500 600, 2400 600, 2400 0, 2800 0)');
CALL drive('a U-turn in the street', 'LINESTRING(800 0, 1400 0, 800 0)');
CALL drive('a U-turn at a dead end', 'LINESTRING(800 0, 1000 0, 1000 -200, 1000 0, 1300 0)');
CALL drive('round the block', 'LINESTRING(300 0, 560 0, 560 60, 500 60, 500 0, 800 0)');
CALL drive('a loop road', 'LINESTRING(2800 0, 3000 0, 3200 200, 3400 0, 3200 -200, 3000 0, 2800 0)');
CALL drive('a loop road twice', 'LINESTRING(2800 0, 3000 0, 3200 -200, 3400 0, 3200 200, 3000 0, 3200 -200, 3400 0)');
CALL drive('a roundabout', 'LINESTRING(200 1000, 460 1000, 500 960, 540 1000, 800 1000)');
CALL drive('a roundabout and a lap', 'LINESTRING(200 1000, 460 1000, 500 960, 540 1000, 500 1040, 460 1000, 500 960, 540 1000, 800 1000)');
CALL drive('round the block, and parked far away', 'LINESTRING(300 0, 560 0, 560 60, 500 60, 500 0, 800 0, 800 80)');
INSERT INTO fixes SELECT 'round the block, and parked far away', t, jittered('POINT(800 80)', 2) FROM generate_series(90, 900) t;
CALL drive('east, nearer to the other carriageway', 'LINESTRING(100 2010, 1900 2010)');
CALL drive('west, nearer to the other carriageway', 'LINESTRING(1900 2002, 100 2002)');
CALL drive('slowly east, ten fixes a second', 'LINESTRING(100 2010, 1900 2010)');
UPDATE fixes SET seconds = seconds / 10, geom = ST_Point(100 + seconds + noise(1), ST_Y(geom)) WHERE trace LIKE 'slowly%';
INSERT INTO fixes VALUES ('round a one-way', 0, 'POINT(200 4000)'), ('round a one-way', 60, 'POINT(800 4000)'),
                         ('through a one-way', 0, 'POINT(800 4000)'), ('through a one-way', 60, 'POINT(200 4000)'),
                         ('one fix', 0, 'POINT(200 5)'), ('one fix on a junction', 0, 'POINT(560 0)'),
                         ('minutes apart', 0, 'POINT(-1900 5)'), ('minutes apart', 300, 'POINT(700 5)'), ('minutes apart', 500, 'POINT(2700 5)');
INSERT INTO fixes VALUES ('one rare fix on the loop', 0, 'POINT(2700 0)'), ('one rare fix on the loop', 90, 'POINT(3400 0)'),
                         ('one rare fix on the loop', 180, 'POINT(2750 0)'), ('one rare fix on the loop', 200, 'POINT(2500 0)');
INSERT INTO fixes SELECT 'a wild fix among rare ones', 60 * i, ST_Point(CASE WHEN i = 2 THEN 2950 ELSE 100 * i + 50 END, 0) FROM generate_series(0, 4) i;
INSERT INTO fixes SELECT 'an hour beyond a gap in the map', 30 * i, CASE WHEN i BETWEEN 2 AND 121 THEN ST_Point(900, 4000) ELSE ST_Point(800 + i % 2 * 200, 2000) END
FROM generate_series(0, 123) i;
TABLE routes;

-- Nothing off the map is credited to a road, and the position stays near the fix
SELECT count(edge_id) FILTER (WHERE ST_Y(geom) > 60) AS matched_off_the_map, count(*) FILTER (WHERE ST_Y(geom) < 20 AND edge_id IS NULL) AS lost
FROM matches WHERE trace = 'off the map';
-- A U-turn is not cut short
SELECT trace, abs(sum(ST_Length(path)) - min(true_length)) < 30 AS has_its_length
FROM matches JOIN (VALUES ('a U-turn in the street', 1200), ('a U-turn at a dead end', 900)) drives (trace, true_length) USING (trace)
GROUP BY 1 ORDER BY 1;

-- The columns agree with each other and with PostGIS
SELECT count(*) > 1000 AS are_many, every(ST_DWithin(point, ST_LineInterpolatePoint(roads.geom, fraction), 1e-6)) AS fraction,
       every(abs(distance - ST_Distance(point, matched.geom)) < 1e-6) AS distance,
       every(route = '{}' AND (edge_id, forward) = (last_edge, last_forward)
             OR (edge_id, forward) = (route[cardinality(route)], route_forward[cardinality(route)])) AS route,
       every(path IS NULL AND (last_point IS NULL OR last_point = point) OR ST_StartPoint(path) = last_point AND ST_EndPoint(path) = point) AS path
FROM (SELECT *, lag(point) OVER piece AS last_point, lag(edge_id) OVER piece AS last_edge, lag(forward) OVER piece AS last_forward
      FROM matches WHERE edge_id IS NOT NULL WINDOW piece AS (PARTITION BY trace, piece ORDER BY seconds)) matched
JOIN roads ON id = edge_id;

-- Standing at a light for five minutes makes no loop, however noisy the fixes are
TRUNCATE fixes;
INSERT INTO fixes
SELECT sigma || ' m, ' || stop, t, jittered(ST_Point(495 + 10 * (least(t, 0) + greatest(t - 300, 0)), 0), sigma)
FROM unnest('{3, 8, 15}'::float8[]) sigma, generate_series(1, 20) stop, generate_series(-30, 340) t;
WITH matched AS MATERIALIZED (TABLE matches)
SELECT route, count(*) FROM (
    SELECT array_agg(edge ORDER BY seconds, step) AS route FROM matched, unnest(route) WITH ORDINALITY entered (edge, step)
    GROUP BY trace, piece) stops
GROUP BY 1;
SELECT count(edge_id) > 0.995 * count(*) AS nearly_all_have_a_position FROM matches;

-- Repeated, missing and infinite timestamps
TRUNCATE fixes;
CALL drive('', 'LINESTRING(300 0, 500 0, 500 60, 560 60, 560 0, 800 0)');
SELECT clock, array_agg(edge ORDER BY seconds, step) AS route
FROM (SELECT clock, seconds, st_gpu_mapmatch(geom, ts, 'roads') OVER (PARTITION BY clock ORDER BY seconds) AS m
      FROM fixes, LATERAL (VALUES ('coarse', to_timestamp(floor(seconds / 5) * 5)), ('stopped', to_timestamp(0)), ('missing', NULL),
                                  ('infinite', 'infinity')) clocks (clock, ts)) matched,
     unnest((m).route) WITH ORDINALITY entered (edge, step)
GROUP BY 1 ORDER BY 1;
SELECT count(m) FROM (SELECT st_gpu_mapmatch(geom, to_timestamp(seconds), 'roads') OVER (ORDER BY seconds DESC) AS m FROM fixes) backward;

-- Degrees without an SRID are refused, unless an accuracy settles the unit
SELECT count(m) FROM (SELECT st_gpu_mapmatch(ST_Point(24.9 + i / 1e4, 0.1), NULL, 'roads') OVER (ORDER BY i) AS m FROM generate_series(1, 5) i) f;
SELECT count(m) FROM (SELECT st_gpu_mapmatch(ST_Point(24.9 + i / 1e4, 0.1), NULL, 'roads', 1) OVER (ORDER BY i) AS m FROM generate_series(1, 5) i) f;

-- accuracy may differ by row, and radius bounds the search
SELECT accuracy, radius, (st_gpu_mapmatch('POINT(200 100)'::geometry, NULL, 'roads', accuracy, radius) OVER (PARTITION BY accuracy, radius)).distance
FROM (VALUES (2, NULL), (30, NULL), (2, 101), (30, 99)) v (accuracy, radius) ORDER BY 1, 2;
SELECT accuracy, (st_gpu_mapmatch(ST_Point(x, 100), NULL, 'roads', accuracy) OVER (ORDER BY x)).distance
FROM (VALUES (100, 30), (250, 2), (400, 30)) v (x, accuracy) ORDER BY x;

-- No roads, no roads nearby, and no fixes
CREATE TABLE no_roads (LIKE roads);
SELECT count(*), count(m) AS matched FROM (SELECT st_gpu_mapmatch(geom, NULL, 'no_roads') OVER (ORDER BY seconds) AS m FROM fixes) f;
SELECT count(*), count(m) AS matched FROM (SELECT st_gpu_mapmatch(ST_Translate(geom, 0, 1e6), NULL, 'roads') OVER (ORDER BY seconds) AS m FROM fixes) f;
SELECT count(*), count(m) AS matched FROM (SELECT st_gpu_mapmatch(NULL::geometry, NULL, 'roads') OVER () AS m FROM fixes) f;

-- The antimeridian, with one road across it and two that meet on it, and a pole
CREATE TABLE far_roads (id int, geom geometry(LineString, 4326));
INSERT INTO far_roads VALUES (1, 'LINESTRING(179.99 -16.8, -179.99 -16.8)'), (2, 'LINESTRING(179.99 66, 180 66)'),
                             (3, 'LINESTRING(-180 66, -179.99 66)'), (4, 'LINESTRING(0 89.99, 180 89.99)');
SELECT trace, (m).edge_id, round((m).fraction::numeric, 3) AS fraction, ST_AsEWKT(ST_SnapToGrid((m).point, 1e-4), 4) AS point, round((m).distance::numeric, 1) AS distance,
       (m).route, round(ST_Length((m).path::geography)) AS metres
FROM (SELECT *, st_gpu_mapmatch(ST_Point(lon, lat, 4326)::geography, NULL, 'far_roads') OVER (PARTITION BY trace ORDER BY step) AS m
      FROM (VALUES (1, 1, 179.995, -16.8001), (1, 2, -179.995, -16.8001), (2, 1, -179.995, 66.0001), (2, 2, 179.995, 66.0001),
                   (3, 1, 0, 89.995), (3, 2, 180, 89.995)) v (trace, step, lon, lat)) matched
ORDER BY trace, step;

SET client_min_messages = warning;
DROP SCHEMA mapmatch_cases CASCADE;
