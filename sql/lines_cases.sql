-- st_gpu_line_matches and its twin for text keys.
CREATE SCHEMA lines_cases;
SET search_path = lines_cases, public;
CREATE FUNCTION r(float8) RETURNS numeric RETURN round($1::numeric, 3);
CREATE TABLE a (id int, geom geometry);
CREATE TABLE b (id int, geom geometry);

-- Matches two lists of lines, whose ids count from 1.
CREATE FUNCTION match(first geometry[], second geometry[], max_distance float8 DEFAULT 10, max_angle float8 DEFAULT 30)
RETURNS TABLE (a_id bigint, b_id bigint, a_from numeric, a_to numeric, b_from numeric, b_to numeric, same bool,
               length numeric, distance numeric) LANGUAGE sql AS $$
    DELETE FROM a;
    DELETE FROM b;
    INSERT INTO a SELECT id, geom FROM unnest(first) WITH ORDINALITY AS given (geom, id) ORDER BY id DESC;
    INSERT INTO b SELECT id, geom FROM unnest(second) WITH ORDINALITY AS given (geom, id) ORDER BY id DESC;
    SELECT a_id, b_id, r(a_from), r(a_to), r(b_from), r(b_to), same_direction, r(length), r(distance)
    FROM st_gpu_line_matches('a', 'b', max_distance, max_angle);
$$;

-- b is cut elsewhere, partly reversed, has a gap, and is crossed by another line
SELECT * FROM match(ARRAY['LINESTRING(0 0,200 0)'],
                    ARRAY['LINESTRING(-59 3,41 3)', 'LINESTRING(107 3,41 3)', 'LINESTRING(150 -2,250 -2)', 'LINESTRING(130 -50,130 50)']);
SELECT used_the_expected_device();

-- Two carriageways match one centre line, and of two that are equally far the lowest id wins
SELECT * FROM match(ARRAY['LINESTRING(0 4,100 4)', 'LINESTRING(100 -4,0 -4)'], ARRAY['LINESTRING(0 0,100 0)']);
SELECT * FROM match(ARRAY['LINESTRING(0 0,100 0)'], ARRAY['LINESTRING(100 -4,0 -4)', 'LINESTRING(0 4,100 4)']);

-- The limits count as within
SELECT max_distance, b_id
FROM unnest('{4.99, 5, 1e9, Infinity}'::float8[]) max_distance,
     match(ARRAY['LINESTRING(0 0,100 0)'], ARRAY['LINESTRING(0 9,100 9)', 'LINESTRING(0 5,100 5)'], max_distance);
SELECT max_angle, b_id
FROM unnest('{0, 44, 45, 90}'::float8[]) max_angle, match(ARRAY['LINESTRING(0 0,10 0)'], ARRAY['LINESTRING(-5 -10,15 10)'], 10, max_angle);
-- Under a max_angle of 0, a line in any direction matches itself whole
SELECT count(*) AS stretches, count(b_id) AS matched
FROM (SELECT array_agg(ST_MakeLine(ST_Point(500 * i, 0), ST_Point(500 * i + 99 * cos(i), 99 * sin(i)))) FROM generate_series(1, 40) i) spokes (lines),
     match(lines, lines, 10, 0);

-- A stretch neither passes the start of a ring nor turns back
SELECT * FROM match(ARRAY['LINESTRING(50 0,100 0,100 100,0 100,0 0,50 0)'], ARRAY['LINESTRING(100 50,100 100,0 100,0 0,100 0,100 50)']);
SELECT * FROM match(ARRAY['LINESTRING(0 1,100 1,0 1)'], ARRAY['LINESTRING(0 0,100 0)']);

-- The parts of a multiline are laid end to end
SELECT * FROM match(ARRAY['MULTILINESTRING((0 0,30 0),(0 50,10 50),EMPTY,(7 7,7 7),(0 90,10 90),(200 0,250 0))'],
                    ARRAY['MULTILINESTRING((200 1,250 1),(50 1,0 1))']);

-- Rows without length
SELECT * FROM match(ARRAY[NULL, 'LINESTRING EMPTY', 'POINT EMPTY', 'LINESTRING(1 1,1 1)', 'LINESTRING(0 0,0 0,9 0,9 0)'],
                    ARRAY[NULL, 'LINESTRING(1 1,1 1)', 'MULTILINESTRING EMPTY', 'LINESTRING(0 1,4 1,4 1,9 1)']);
SELECT * FROM match(ARRAY['LINESTRING(0 0,9 0)'], '{}');
SELECT * FROM match('{}', ARRAY['LINESTRING(0 0,9 0)']);
SELECT * FROM match(ARRAY['LINESTRING(0 0,9 0)'], ARRAY['LINESTRING(0 99,9 99)']);

-- Heights, measures, curves and collections
SELECT * FROM match(ARRAY['LINESTRING ZM(0 0 0 1,100 0 500 2)', 'CIRCULARSTRING(0 100,50 150,100 100)',
                          'GEOMETRYCOLLECTION(POINT(0 0),LINESTRING(0 2,50 2))'],
                    ARRAY['LINESTRING M(0 1 7,100 1 8)', 'MULTICURVE(COMPOUNDCURVE(CIRCULARSTRING(100 100,50 150,0 100)))']);

-- Longitude and latitude are measured in metres: at 60 degrees north, across the antimeridian, and along a long edge
SELECT * FROM match(ARRAY['SRID=4326;LINESTRING(10 60,10 60.001)', 'SRID=4326;LINESTRING(-179.999 0,-179.998 0)',
                          'SRID=4326;LINESTRING(-120 49,-110 49)'],
                    ARRAY['SRID=4326;LINESTRING(10.0001 60,10.0001 60.001)', 'SRID=4326;LINESTRING(179.999 0,-179.9985 0)',
                          'SRID=4326;LINESTRING(240 49,245 49,250 49)'], 100) WHERE a_id < 3;
SELECT a_id, b_id, round(length / 1000) AS km, distance < 0.5 AS is_close FROM st_gpu_line_matches('a', 'b', 100) WHERE a_id = 3;

-- The edges of a geography are great circles
CREATE VIEW arc AS SELECT id, geom::geography FROM a WHERE id = 3;
CREATE VIEW segmented AS SELECT id, ST_Segmentize(geom, 1000)::geometry AS geom FROM arc;
SELECT b_id, a_from, a_to, abs(length / ST_Length(geom) - 1) < 1e-6 AS has_its_length
FROM st_gpu_line_matches('arc', 'segmented', 100), arc;

-- In any SRIDs, the fractions are those of the lines as they are stored
CREATE TABLE in_utm AS
SELECT 'road ' || id AS code, ST_SetSRID(ST_Translate(geom, 500000, 6700000), 32635) AS way
FROM (VALUES (1, 'LINESTRING(0 0,300 0,300 300)'::geometry), (2, 'LINESTRING(300 300,300 400,500 400)')) given (id, geom);
CREATE TABLE in_degrees AS
SELECT 7 AS id, ST_Transform(ST_SetSRID(ST_Translate('LINESTRING(400 400,300 400,300 0,100 0)', 500000, 6700000), 32635), 4326) AS geom;
CREATE VIEW as_geography AS SELECT id, geom::geography FROM in_degrees;
SELECT a_id, b_id, round(length) AS length,
       ST_HausdorffDistance(ST_LineSubstring(way, a_from, a_to), ST_Transform(ST_LineSubstring(geom, b_from, b_to), 32635)) < 0.01 AS agree
FROM st_gpu_line_matches_text('in_utm', 'in_degrees', 10, a_id => 'code') JOIN in_utm ON code = a_id, in_degrees;
SELECT source, srid, array_agg(b_id ORDER BY a_from) AS b_ids,
       max(ST_HausdorffDistance(ST_LineSubstring(way, b_from, b_to), ST_Transform(ST_LineSubstring(geom, a_from, a_to), 32635))) < 0.01 AS agree
FROM unnest('{in_degrees, as_geography}'::regclass[]) source, unnest('{NULL, 3067, 4258}'::int[]) srid,
     st_gpu_line_matches_text(source, 'in_utm', 10, b_id => 'code', srid => srid) JOIN in_utm ON code = b_id, in_degrees
GROUP BY 1, 2 ORDER BY 1, 2;

-- The rows give groups, and are the same under both plans
CREATE TABLE long AS SELECT id, ST_MakeLine(ST_Point(id % 10 * 300, id / 10 * 40), ST_Point(id % 10 * 300 + 300, id / 10 * 40)) AS geom
FROM generate_series(0, 299) id;
CREATE TABLE short AS
SELECT 3 * id + i AS id, ST_Translate(ST_LineSubstring(geom, i / 3.0, (i + 1) / 3.0), 1, 2) AS geom FROM long, generate_series(0, 2) i;
CREATE TABLE found AS SELECT * FROM st_gpu_line_matches('long', 'short', 10);
SELECT count(*) AS stretches, count(DISTINCT c) AS groups, every(b_id / 3 = a_id) AS are_right
FROM (SELECT *, gpu_cocluster(a_id, b_id) OVER () AS c FROM found) grouped;
SET shoal.enable_scan = off;
SELECT * FROM st_gpu_line_matches('long', 'short', 10) EXCEPT TABLE found;
RESET shoal.enable_scan;

-- Errors
\set SHOW_CONTEXT never
SELECT * FROM st_gpu_line_matches('long', 'short', 0);
SELECT * FROM st_gpu_line_matches('long', 'short', 10, 120);
SELECT * FROM st_gpu_line_matches('long', 'short', 1e-6);
SELECT settings, sqlstate_of(format('SELECT * FROM st_gpu_line_matches(''long'', ''short'', %s)', settings))
FROM unnest(ARRAY['NULL', '''NaN''', '-1', '1e-300', '1, NULL', '1, ''NaN''', '1, -1', '1, srid => -1']) settings;
CREATE TABLE crowd AS SELECT 100 * id + i AS id, ST_Translate(geom, 0, 1200 * i) AS geom FROM short, generate_series(0, 19) i;
SELECT * FROM st_gpu_line_matches('crowd', 'crowd', 1e6);
SELECT * FROM st_gpu_line_matches('in_utm', 'in_degrees', 10, a_id => 'code');
SELECT * FROM st_gpu_line_matches('in_degrees', 'long', 10);
SELECT * FROM match(ARRAY['LINESTRING(0 0,1 1)'], ARRAY['POLYGON((0 0,1 1,1 0,0 0))']);
SELECT * FROM match(ARRAY['POINT(0 0)'], '{}');
SELECT * FROM match(ARRAY['LINESTRING(0 0,1 1)', 'SRID=4326;LINESTRING(0 0,1 1)'], '{}');
SELECT * FROM match(ARRAY['SRID=4326;LINESTRING(0 0,10 100)'], '{}');
SELECT * FROM match(ARRAY[ST_MakeLine(ST_Point(0, 0), ST_Point('NaN', 1))], '{}');

SET client_min_messages = warning;
DROP SCHEMA lines_cases CASCADE;
