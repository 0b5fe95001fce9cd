-- st_gpu_changes, its twin for text keys, and st_gpu_changes_win.
CREATE SCHEMA changes;
SET search_path = changes, public;
CREATE FUNCTION b(x0 float8, y0 float8, x1 float8, y1 float8) RETURNS geometry RETURN ST_MakeEnvelope(x0, y0, x1, y1);
CREATE FUNCTION r(float8) RETURNS numeric RETURN round($1::numeric, 3);

-- Each kind of change
CREATE TABLE earlier (id int, geom geometry);
CREATE TABLE later (id int, geom geometry);
INSERT INTO earlier VALUES
    (1, b(0, 0, 10, 10)), (2, b(20, 0, 30, 10)), (3, b(40, 0, 50, 10)), (4, b(60, 0, 70, 10)),
    (5, b(80, 0, 85, 10)), (6, b(85, 0, 90, 10)), (7, b(100, 0, 105, 10)), (8, b(105, 0, 110, 10)),
    (9, b(120, 0, 130, 10)), (10, NULL), (11, 'POLYGON((0 0,1 1,2 2,0 0))');
INSERT INTO later VALUES
    (21, b(0, 0, 10, 8)), (22, b(23, 4, 33, 14)), (23, b(40, 0, 50, 16)), (24, b(60, 0, 70, 3)), (25, b(60, 3, 70, 10)),
    (26, b(80, 0, 90, 10)), (27, b(100, 0, 110, 5)), (28, b(100, 5, 110, 10)), (29, b(140, 0, 150, 10)),
    (30, 'POLYGON EMPTY');
SELECT group_id, change, a_ids, b_ids, r(iou) AS iou, dx, dy, r(moved_by) AS moved_by
FROM st_gpu_changes('earlier', 'later', min_iou => 0.2, on_invalid => 'skip');
DELETE FROM earlier WHERE id = 11;

-- The thresholds: a group's iou must exceed min_iou, and reach same_iou
SELECT min_iou, same_iou, array_agg(change ORDER BY group_id) AS changes
FROM (VALUES (0, 0), (0.1, 0.625), (0.1, 1), (0.625, 0.8)) v (min_iou, same_iou),
     st_gpu_changes('earlier', 'later', 0, min_iou, same_iou)
WHERE a_ids && '{1, 2, 3}' GROUP BY 1, 2 ORDER BY 1, 2;

-- A terrace that moved by a third of a house
CREATE TABLE terrace AS SELECT id, b(6 * id, 0, 6 * id + 6, 10) AS geom FROM generate_series(1, 10) id;
CREATE VIEW moved_2 AS SELECT id, ST_Translate(geom, 2, 0) AS geom FROM terrace;
SELECT change, a_ids = b_ids AS with_own_copy, r(iou) AS iou, r(moved_by) AS moved_by, count(*)
FROM st_gpu_changes('terrace', 'moved_2') GROUP BY 1, 2, 3, 4;

-- Moved by two thirds, each house overlaps its neighbour more than itself
CREATE VIEW moved_4 AS SELECT id, ST_Translate(geom, 4, 0) AS geom FROM terrace;
SELECT change, a_ids = b_ids AS with_own_copy, r(iou) AS iou, r(dx) AS dx, r(dy) AS dy, r(moved_by) AS moved_by, count(*)
FROM st_gpu_changes('terrace', 'moved_4', max_shift => 5) GROUP BY 1, 2, 3, 4, 5, 6;

-- A shed under the corner of a warehouse
CREATE VIEW shed AS SELECT 1 AS id, b(0, 0, 3, 3) AS geom;
CREATE VIEW warehouse AS SELECT 1 AS id, b(2, -20, 100, 40) AS geom;
SELECT * FROM st_gpu_changes('shed', 'warehouse');

-- One house that moved among 99 that did not
CREATE TABLE estate AS
SELECT id, ST_Translate(b(0, 0, 10, 10), 20 * (id % 10), 20 * (id / 10)) AS geom FROM generate_series(0, 99) id;
CREATE VIEW one_moved AS SELECT id, ST_Translate(geom, CASE id WHEN 45 THEN 3 ELSE 0 END, 0) AS geom FROM estate;
SELECT change, dx, dy, r(moved_by) AS moved_by, count(*)
FROM st_gpu_changes('estate', 'one_moved', max_shift => 5) GROUP BY 1, 2, 3, 4 ORDER BY 1;

-- A polygon is no evidence for its own offset
CREATE VIEW shed_moved AS SELECT id, ST_Translate(geom, 1, 0) AS geom FROM shed;
SELECT change, dx, r(moved_by) AS moved_by FROM st_gpu_changes('shed', 'shed_moved', max_shift => 5);

-- A tie goes to the lowest ids, in whatever order the rows are stored
CREATE VIEW twins AS SELECT id, b(0, 0, 3, 3) AS geom FROM unnest('{9, 7, 8}'::int[]) id;
SELECT change, a_ids, b_ids FROM st_gpu_changes('twins', 'shed');
SELECT change, a_ids, b_ids FROM st_gpu_changes('twins', 'twins');

-- Before that, it goes to equal keys: the first of three stacked flats was deleted
CREATE VIEW later_twins AS SELECT * FROM twins WHERE id > 7;
SELECT change, a_ids, b_ids FROM st_gpu_changes('twins', 'later_twins');
CREATE VIEW named_twins AS SELECT id::text, geom FROM later_twins;
SELECT change, a_ids, b_ids FROM st_gpu_changes_text('named_twins', 'twins');

-- Two parcels exchange 1,500 square metres, a shed is off by 0.4, and a house by 3
CREATE TABLE plots (id int, before geometry, after geometry);
INSERT INTO plots VALUES
    (1, b(0, 0, 100, 100), b(0, 0, 115, 100)), (2, b(100, 0, 200, 100), b(115, 0, 200, 100)),
    (3, b(300, 0, 302, 2), b(300.4, 0, 302.4, 2)), (4, b(400, 0, 440, 40), b(403, 0, 443, 40.5));
SELECT tolerance, array_agg(change ORDER BY group_id) AS changes
FROM unnest('{NULL, 0, 0.4, 1, 15}'::float8[]) tolerance,
     st_gpu_changes('plots', 'plots', a_geom => 'before', b_geom => 'after', tolerance => tolerance)
GROUP BY 1 ORDER BY 1;
SELECT id, (c).change, r((c).a_area) AS a_area, r((c).b_area) AS b_area, r((c).outline_distance) AS outline_distance
FROM (SELECT id, is_b, st_gpu_changes_win(geom, is_b, tolerance => 1) OVER () AS c
      FROM plots, LATERAL (VALUES (before, false), (after, true)) sides (geom, is_b)) compared WHERE is_b ORDER BY id;

-- outline_distance is PostGIS's Hausdorff distance after aligning, with holes and islands too
CREATE TABLE blobs AS
SELECT id, ST_Translate(before, 40 * (id % 8), 40 * (id / 8)) AS before, ST_Translate(after, 40 * (id % 8) + 3, 40 * (id / 8) - 2) AS after
FROM generate_series(0, 63) id, ST_Buffer(b(0, 0, 5 + id % 7, 6 + id % 5), 4, 1 + id) shell,
     ST_Difference(shell, ST_Buffer(ST_Point(2, 2), id % 3)) before,
     ST_Union(ST_Rotate(ST_Simplify(shell, id % 4 * 0.1), 0.03 * sin(id)), ST_Buffer(ST_Point(-6, 0), id % 2 * 0.5)) after;
SELECT count(outline_distance) AS pairs, every(abs(dx - 3) < 0.5) AS is_aligned,
       max(abs(outline_distance - ST_HausdorffDistance(before, ST_Translate(after, -dx, -dy)))) < 1e-9 AS is_equal
FROM st_gpu_changes('blobs', 'blobs', 6, a_geom => 'before', b_geom => 'after') JOIN blobs ON id = a_ids[1];

-- Empty layers
CREATE VIEW nothing AS SELECT * FROM shed WHERE false;
SELECT * FROM st_gpu_changes('nothing', 'nothing', 5);
SELECT * FROM st_gpu_changes('shed', 'nothing', 5);
SELECT * FROM st_gpu_changes('nothing', 'shed', 5);

-- Text keys, named columns, curves, collections and a repair
CREATE TABLE odd (code text, outline geometry, other geometry);
INSERT INTO odd (code, outline) VALUES
    ('round', 'CURVEPOLYGON(CIRCULARSTRING(0 5,10 5,0 5))'), ('tie', 'POLYGON((20 0,30 10,30 0,20 10,20 0))'),
    ('heap', ST_Collect(ARRAY[b(40, 0, 47, 10), b(43, 0, 50, 10), ST_Point(0, 0)]));
CREATE VIEW three AS SELECT * FROM earlier WHERE id <= 3;
SELECT change, a_ids, b_ids, r(iou) AS iou FROM st_gpu_changes_text('three', 'odd', b_id => 'code', b_geom => 'outline');

-- Distances are in the units of srid
CREATE TABLE in_utm AS SELECT id, ST_SetSRID(ST_Translate(geom, 365000, 5620000), 25832) AS geom FROM terrace;
CREATE TABLE in_degrees AS SELECT id, ST_Transform(ST_Translate(geom, 0, 4), 4326) AS geom FROM in_utm;
CREATE VIEW as_geography AS SELECT id, geom::geography FROM in_degrees;
SELECT change, r(dx) AS dx, r(dy) AS dy, count(*) FROM st_gpu_changes('in_utm', 'in_degrees', 5) GROUP BY 1, 2, 3;
SELECT change, r(dx) AS dx, r(dy) AS dy, count(*) FROM st_gpu_changes('as_geography', 'in_utm', 5, srid => 25832)
GROUP BY 1, 2, 3;
SELECT change, count(*) FROM st_gpu_changes('in_degrees', 'in_utm') GROUP BY 1;
SELECT * FROM st_gpu_changes('in_degrees', 'in_utm', 5);
SELECT * FROM st_gpu_changes('as_geography', 'in_utm', 5);
SELECT * FROM st_gpu_changes('in_degrees', 'in_utm', tolerance => 1);
SELECT * FROM st_gpu_changes('in_utm', 'in_utm', 0.0001, srid => 4258);

-- The window form numbers groups in its own order
CREATE VIEW both_layers AS SELECT id, geom, false AS is_b FROM earlier UNION ALL SELECT id, geom, true FROM later;
SELECT id, (c).* FROM (SELECT id, st_gpu_changes_win(geom, is_b) OVER (ORDER BY id DESC) AS c
                       FROM both_layers WHERE id IN (1, 4, 9, 10, 21, 24, 25, 29)) labelled ORDER BY id DESC;

-- In each of many partitions it gives what the table function gives, under both plans
CREATE TABLE houses AS
SELECT id, id % 4 AS part, is_b,
       ST_Translate(b(0, 0, 4 + abs(hashint4(id)) % 9, 5 + abs(hashint4(id + (is_b AND id % 7 = 0)::int * 9999)) % 11),
                    13 * (id / 4 % 20) + is_b::int * (id % 4), 17 * (id / 80) + is_b::int * (2 + 3 * (id % 13 = 0)::int)) AS geom
FROM generate_series(0, 1199) id, (VALUES (false), (true)) sides (is_b) WHERE (id + is_b::int) % 23 > 0;
CREATE VIEW houses_a AS SELECT * FROM houses WHERE part = 3 AND NOT is_b;
CREATE VIEW houses_b AS SELECT * FROM houses WHERE part = 3 AND is_b;
CREATE VIEW agreement AS
SELECT count(*) AS rows, count(DISTINCT (c).change) AS kinds,
       count(*) FILTER (WHERE c IS DISTINCT FROM ROW(group_id, change, iou, dx, dy, moved_by, a_area, b_area,
                                                     outline_distance)::polygon_change) AS differing
FROM (SELECT *, st_gpu_changes_win(geom, is_b, 1 + 2 * part) OVER (PARTITION BY part ORDER BY is_b, id) AS c FROM houses) w
JOIN st_gpu_changes('houses_a', 'houses_b', 7) ON id = ANY (CASE WHEN is_b THEN b_ids ELSE a_ids END);
TABLE agreement;
SET shoal.enable_scan = off;
TABLE agreement;
SELECT used_the_expected_device();
RESET shoal.enable_scan;

-- Errors
SELECT * FROM st_gpu_changes('earlier', 'later', -1);
SELECT * FROM st_gpu_changes('earlier', 'later', same_iou => 80);
SELECT * FROM st_gpu_changes('earlier', 'later', min_iou => 1);
SELECT * FROM st_gpu_changes('earlier', 'later', tolerance => 'NaN');
SELECT st_gpu_changes_win(geom, is_b, tolerance => nullif(1, id)) OVER (ORDER BY id DESC) FROM both_layers;
SELECT settings, sqlstate_of(format('SELECT * FROM st_gpu_changes(''earlier'', ''later'', %s)', settings))
FROM unnest(ARRAY['NULL', '''NaN''', '''Infinity''', '1e100', '0, NULL', '0, -0.1', '0, ''NaN''', '0, 0, NULL']) settings;
SELECT st_gpu_changes_win(geom, is_b, id) OVER (ORDER BY id) FROM both_layers;
SELECT st_gpu_changes_win(geom, is_b, same_iou => id / 100.0) OVER (ORDER BY id) FROM both_layers;
SELECT st_gpu_changes_win(geom, id > 5, 5) OVER () FROM in_degrees;

SET client_min_messages = warning;
DROP SCHEMA changes CASCADE;
