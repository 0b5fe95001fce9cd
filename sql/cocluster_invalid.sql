-- on_invalid.
CREATE SCHEMA invalid;
SET search_path = invalid, public;
CREATE TABLE faults (id int PRIMARY KEY, what text, geom geometry);
INSERT INTO faults (id, what, geom) SELECT row_number() OVER (), what, geom::geometry FROM (VALUES
    ('valid: a hole touches the shell', 'POLYGON((0 0,4 0,4 4,0 4,0 0),(0 2,2 1,2 3,0 2))'),
    ('valid: parts touch at a corner', 'MULTIPOLYGON(((0 0,1 0,1 1,0 1,0 0)),((1 1,2 1,2 2,1 2,1 1)))'),
    ('valid: a collection overlaps', 'GEOMETRYCOLLECTION(POLYGON((0 0,2 0,2 2,0 2,0 0)),POLYGON((1 0,3 0,3 2,1 2,1 0)))'),
    ('bow tie', 'POLYGON((0 0,2 2,2 0,0 2,0 0))'),
    ('spike', 'POLYGON((0 0,2 0,4 0,2 0,2 2,0 2,0 0))'),
    ('ring touches itself', 'POLYGON((0 0,4 0,4 4,0 4,0 2,2 3,2 1,0 2,0 0))'),
    ('ring goes round twice', 'POLYGON((0 0,2 0,2 2,0 2,0 0,2 0,2 2,0 2,0 0))'),
    ('hole crosses the shell', 'POLYGON((0 0,4 0,4 4,0 4,0 0),(3 1,5 1,5 2,3 2,3 1))'),
    ('holes overlap', 'POLYGON((0 0,5 0,5 5,0 5,0 0),(1 1,3 1,3 3,1 3,1 1),(2 2,4 2,4 4,2 4,2 2))'),
    ('hole cuts it in two', 'POLYGON((0 0,4 0,4 4,0 4,0 0),(0 2,2 1,4 2,2 3,0 2))'),
    ('parts overlap', 'MULTIPOLYGON(((0 0,2 0,2 2,0 2,0 0)),((1 0,3 0,3 2,1 2,1 0)))'),
    ('a hole hides a nested part', 'MULTIPOLYGON(((0 0,5 0,5 5,0 5,0 0),(1 1,4 1,4 4,1 4,1 1),(2 2,3 2,3 3,2 3,2 2)),((1 1,4 1,4 4,1 4,1 1)))'),
    ('no area', 'POLYGON((0 0,1 1,2 2,0 0))'),
    ('one point', 'POLYGON((1 1,1 1,1 1,1 1))'),
    ('bow tie in a collection', 'GEOMETRYCOLLECTION(POLYGON((0 0,2 2,2 0,0 2,0 0)),POLYGON((0 0,1 0,1 2,0 2,0 0)))')
) v (what, geom);
INSERT INTO faults VALUES
    (16, 'not a number', ST_MakePolygon(ST_MakeLine(ARRAY[
        ST_Point(0, 0), ST_Point(2, 0), ST_Point('NaN', 1), ST_Point(2, 2), ST_Point(0, 0)]))),
    (17, 'infinite', ST_MakePolygon(ST_MakeLine(ARRAY[
        ST_Point(0, 0), ST_Point(2, 0), ST_Point('Infinity', 1), ST_Point(2, 2), ST_Point(0, 0)]))),
    (18, 'not closed', ST_GeomFromGeoJSON('{"type":"Polygon","coordinates":[[[0,0],[2,0],[2,2],[0,2]]]}')::geometry),
    (19, 'hole outside the shell', 'POLYGON((0 0,2 0,2 2,0 2,0 0),(3 0,4 0,4 1,3 1,3 0))');
UPDATE faults SET geom = ST_SetSRID(geom, 0);
CREATE VIEW frame AS SELECT 1 AS id, ST_MakeEnvelope(-1, -1, 9, 9) AS geom;

SELECT id, what, repaired.shared_area AS repaired, skipped.shared_area AS skipped
FROM faults
LEFT JOIN st_gpu_overlaps('faults', 'frame') repaired ON repaired.a_id = id
LEFT JOIN st_gpu_overlaps('faults', 'frame', on_invalid => 'skip') skipped ON skipped.a_id = id
ORDER BY id;

-- A skipped row still has its cluster
SELECT relation, b_ids, b_area FROM st_gpu_cocluster('frame', 'faults', on_invalid => 'skip') LIMIT 3;

-- Both sides are counted. Later calls from the same place in the query are summed in one more NOTICE
SELECT count(*) FROM (VALUES (0.1), (0.2)) v (min_overlap), st_gpu_cocluster('faults', 'faults', min_overlap);

CREATE VIEW few AS SELECT * FROM faults WHERE id <= 4;
SELECT * FROM st_gpu_cocluster('frame', 'few', on_invalid => 'error');
DELETE FROM faults WHERE id = 4;
SELECT * FROM st_gpu_cocluster('frame', 'few', on_invalid => 'error');

-- A fault far too small to change the continent's area decides what a small neighbour shares with it
CREATE VIEW continent AS
SELECT 1 AS id, 'POLYGON((0 0,1e7 0,1e7 1e7,0 1e7,0 0.25,0 0.125,-0.125 0,-0.125 0.125,0 0))'::geometry AS geom;
CREATE VIEW speck AS SELECT 1 AS id, ST_MakeEnvelope(-0.125, 0, 0, 0.125) AS geom;
SELECT b_fraction FROM st_gpu_overlaps('continent', 'speck');

-- Two calls in one statement each report their own polygons, and so do all partitions of a window
CREATE VIEW bow_ties AS SELECT i AS id, ST_Translate('POLYGON((0 0,2 2,2 0,0 2,0 0))', i, 0) AS geom FROM generate_series(1, 8) i;
CREATE VIEW one AS SELECT * FROM bow_ties WHERE id = 1;
CREATE VIEW seven AS SELECT * FROM bow_ties WHERE id > 1;
SELECT count(*) FROM st_gpu_overlaps('one', 'frame', on_invalid => 'skip')
UNION ALL SELECT count(*) FROM st_gpu_overlaps('seven', 'frame', on_invalid => 'skip');
SELECT count(cluster)
FROM (SELECT st_gpu_cocluster_win(geom, false, 0.3, 'skip') OVER (PARTITION BY id / 2) AS cluster FROM bow_ties) labelled;
-- A statement that fails reports no sum
SELECT 1 / (8 - id + 0 * st_gpu_cocluster_win(geom, false, 0.3, 'skip') OVER (PARTITION BY id)) FROM bow_ties;

-- A shell that is listed after a hole is still the shell: 100 - 16, 100 - 16 - 1, and 100 - 16 + 1
CREATE VIEW late_shells AS SELECT id, geom::geometry FROM (VALUES
    (1, 'POLYGON((3 3,7 3,7 7,3 7,3 3),(0 0,10 0,10 10,0 10,0 0))'),
    (2, 'POLYGON Z((3 3 1,7 3 1,7 7 1,3 7 1,3 3 1),(1 1 1,2 1 1,2 2 1,1 2 1,1 1 1),(0 0 1,0 10 1,10 10 1,10 0 1,0 0 1))'),
    (3, 'MULTIPOLYGON(((20 0,21 0,21 1,20 1,20 0)),((3 3,7 3,7 7,3 7,3 3),(0 0,10 0,10 10,0 10,0 0)))'),
    (4, 'POLYGON((0 0,1 0,1 1,0 0),(0 0,1 0,1 1,0 0))')) v (id, geom);
CREATE VIEW nothing AS SELECT * FROM frame WHERE false;
SELECT a_ids, a_area FROM st_gpu_cocluster('late_shells', 'nothing');

-- A timeout is a timeout, whether it comes while GEOS checks a ring or while it repairs one
CREATE TABLE scribble AS
SELECT 1 AS id, ST_MakePolygon(ST_MakeLine(ST_Point(sin(i % 1500 * (i % 1500)), sin(i % 1500 * (i % 1500) * 1.7)) ORDER BY i)) AS geom
FROM generate_series(0, 1500) i;
SET statement_timeout = '100ms';
SELECT count(*) FROM st_gpu_overlaps('scribble', 'frame');
RESET statement_timeout;
\echo :LAST_ERROR_SQLSTATE

-- GEOS before 3.10 lacks the method of repair
BEGIN;
CREATE OR REPLACE FUNCTION public.postgis_geos_version() RETURNS text RETURN '3.9.1-CAPI-1.14.2';
SELECT count(*) FROM st_gpu_overlaps('one', 'frame', on_invalid => 'skip');
SELECT count(*) FROM st_gpu_overlaps('one', 'frame');
ROLLBACK;

-- PostGIS 3.7 stores a NURBS curve as type 16. It may stand alone or be the ring of a curved polygon
CREATE FUNCTION as_stored(bytea) RETURNS geometry LANGUAGE internal STRICT AS 'byteasend';
SELECT st_gpu_cocluster_win(as_stored('\x000000401000000000000000'), false) OVER ();
SELECT st_gpu_cocluster_win(as_stored('\x000000400a000000010000001000000000000000'), false) OVER ();
\echo :LAST_ERROR_SQLSTATE

-- Areas must not overflow
CREATE VIEW vast AS SELECT 1 AS id, ST_MakeEnvelope(0, 0, 1e200, 1e200) AS geom;
SELECT * FROM st_gpu_cocluster('frame', 'vast');

SET client_min_messages = warning;
DROP SCHEMA invalid CASCADE;
SELECT used_the_expected_device();
