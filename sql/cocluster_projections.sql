-- Seams of projections, ranges of longitude, and the NOTICE about degrees.
CREATE SCHEMA projections;
SET search_path = projections, public;

-- Cells centred on longitudes from 0 to 359.75. The one at 180 degrees must not be torn across the town.
CREATE TABLE town AS SELECT 1 AS id, ST_Transform(ST_MakeEnvelope(10.6, 59.7, 10.9, 59.8, 4326), 3857) AS geom;
CREATE TABLE cells AS
SELECT i AS id, ST_MakeEnvelope(i / 4.0 - 0.125, 59.625, i / 4.0 + 0.125, 59.875, 4326) AS geom
FROM generate_series(0, 1439) i;
CREATE VIEW declared_cells AS SELECT id, geom::geometry(Polygon, 4326) FROM cells;
CREATE VIEW geography_cells AS SELECT id, geom::geography FROM cells WHERE id < 720;
SELECT b, b_id, round(a_weight::numeric, 3) AS a_weight
FROM unnest('{cells,declared_cells,geography_cells}'::text[]) b, st_gpu_overlaps('town', b::regclass)
ORDER BY 1, 2;

-- The expected pieces are cut by PostGIS before they are projected. A polygon must cover the same ground.
CREATE TABLE shapes (what text, geom geometry);
INSERT INTO shapes VALUES
    ('box', 'POLYGON((-1 10,2 10,2 12,-1 12,-1 10))'),
    ('clockwise', 'POLYGON((-1 10,-1 12,2 12,2 10,-1 10))'),
    ('tiny', 'POLYGON((-1e-4 10,1e-4 10,1e-4 10.0001,-1e-4 10.0001,-1e-4 10))'),
    ('comb', 'POLYGON((-2 10,2 10,2 11,-1 11,-1 12,2 12,2 13,-1 13,-1 14,2 14,2 15,-2 15,-2 10))'),
    ('holes', 'POLYGON((-4 10,4 10,4 16,-4 16,-4 10),(-1 11,1 11,1 12,-1 12,-1 11),(-1 13,-1 14,1 14,1 13,-1 13),
                       (2 11,3 11,3 12,2 11),(-3 11,-2 11,-2 12,-3 11))'),
    ('parts', 'MULTIPOLYGON(((5 10,6 10,6 11,5 10)),((-1 10,1 10,1 11,-1 11,-1 10)),((-1 12,1 12,1 13,-1 13,-1 12)))'),
    ('starts at the seam', 'POLYGON((0 10,1 10,1 11,0 11,0 10))'),
    ('ends at the seam', 'POLYGON((-1 10,0 10,0 11,-1 11,-1 10))');
CREATE TABLE whole (id int, geom geometry);
CREATE TABLE pieces (id int, geom geometry);
CREATE FUNCTION iou_with_pieces(shape geometry, srid int, seam float8) RETURNS float8 LANGUAGE sql AS $$
    DELETE FROM whole;
    DELETE FROM pieces;
    INSERT INTO whole SELECT 1, ST_SetSRID(ST_Translate(shape, seam, 0), 4326);
    INSERT INTO pieces
    SELECT 1, ST_Collect(ST_Transform(piece.geom, srid))
    FROM whole, (VALUES (seam - 9, seam - 1e-9), (seam + 1e-9, seam + 9)) half (west, east),
         ST_Dump(ST_CollectionExtract(ST_Intersection(geom, ST_MakeEnvelope(west, 0, east, 20, 4326)), 3)) piece;
    SELECT iou FROM st_gpu_overlaps('pieces', 'whole', on_invalid => 'error');
$$;
SELECT srid, count(*) AS shapes,
       array_agg(what) FILTER (WHERE coalesce(iou_with_pieces(geom, srid, seam), 0) < 0.9999) AS wrong
FROM shapes, (VALUES (3857, 180), (6933, -180), (3832, -30), (8857, 180), (54009, 180), (102022, -155)) v (srid, seam)
GROUP BY 1 ORDER BY 1;

-- A projected layer can cross the seam of longitude and latitude. A band can go around the whole globe.
CREATE VIEW pacific AS SELECT 1 AS id, ST_Transform(ST_MakeEnvelope(179, 10, 182, 12, 4326), 3832) AS geom;
CREATE VIEW world AS SELECT 1 AS id, ST_MakeEnvelope(-180, -90, 180, 90, 4326) AS geom;
SELECT round(shared_area::numeric, 6) AS square_degrees FROM st_gpu_overlaps('pacific', 'world', srid => 4326);
CREATE VIEW band AS SELECT 1 AS id, ST_MakeEnvelope(0, 10, 360, 20, 4326) AS geom;
SELECT round(b_fraction::numeric, 6) AS b_fraction,
       round((a_fraction / (sind(20) - sind(10)) * 2)::numeric, 1) AS relative_to_a_sphere
FROM st_gpu_overlaps('world', 'band', srid => 6933);

-- A ring around the pole cannot be cut.
CREATE VIEW arctic AS SELECT 1 AS id, ST_MakeEnvelope(-1e6, -1e6, 1e6, 1.1e6, 3995) AS geom;
SELECT * FROM st_gpu_overlaps('world', 'arctic');

-- Neither Mercator's infinite scale at a pole nor an edge that is written across the antimeridian is a seam.
CREATE FUNCTION area_in(shape geometry, srid int) RETURNS float8 LANGUAGE sql AS $$
    DELETE FROM whole;
    INSERT INTO whole VALUES (1, shape);
    SELECT a_area FROM st_gpu_cocluster('whole', 'whole', srid => srid, on_invalid => 'error');
$$;
SELECT srid, abs(area_in(geom, srid) / ST_Area(ST_Transform(geom, srid)) - 1) < 1e-9 AS is_as_st_transform
FROM (VALUES (3857, 'POLYGON((-180 -90,180 -90,180 -70,0 -65,-180 -70,-180 -90))'),
             (3031, 'POLYGON((0 -90,90 -90,90 -70,0 -70,0 -90))'),
             (3832, 'POLYGON((179 -17,-179 -17,-179 -16,179 -16,179 -17))')) v (srid, wkt),
     ST_GeomFromText(wkt, 4326) geom;

-- Where the pole is one point, a cell on the seam has the area of its two halves.
SELECT srid, south, abs(area_in(ST_MakeEnvelope(179, south, 181, south + 2, 4326), srid)
                        / ST_Area(ST_Transform(ST_MakeEnvelope(179, south, 180, south + 2, 4326), srid)) - 2) < 1e-3 AS is_whole
FROM unnest('{54008,54009}'::int[]) srid, unnest('{-90,88}'::int[]) south ORDER BY 1, 2;

-- One layer runs from 0 to 360, and the other from -180 to 180.
CREATE VIEW east AS SELECT 1 AS id, ST_MakeEnvelope(260, 40, 261, 41, 4326) AS geom;
CREATE VIEW west AS SELECT 1 AS id, ST_MakeEnvelope(-99.8, 40.2, -99.2, 40.8, 4326) AS geom;
CREATE VIEW far_west AS SELECT id, ST_Translate(geom, -360, 0) AS geom FROM west;
SELECT count(*) FROM st_gpu_overlaps('east', 'west', srid => 4326);
SELECT count(*) FROM st_gpu_overlaps('west', 'east', srid => 4326);
SELECT count(*) FROM st_gpu_overlaps('west', 'far_west', srid => 4326);
SELECT st_gpu_cocluster_win(geom, is_b) OVER () FROM (SELECT geom, false FROM east UNION ALL SELECT geom, true FROM west) v (geom, is_b);
SELECT change FROM st_gpu_changes('east', 'west', 0, min_iou => 0.3, same_iou => 0.3);
-- Polygons across 180 and across 0, one of them invalid, have the areas that they have from -180 to 180.
CREATE VIEW around AS SELECT id, ST_GeomFromText(wkt, 4326) AS geom FROM (VALUES
    (1, 'POLYGON((178 0,183 0,183 1,178 1,178 0))'),
    (2, 'MULTIPOLYGON(((0 0,1 0,1 1,0 1,0 0)),((358 0,360 0,360 1,358 1,358 0)))'),
    (3, 'POLYGON((179 2,181 4,181 2,179 4,179 2))'),
    (4, 'POLYGON((0 5,360 5,360 6,0 6,0 5))')) v (id, wkt);
CREATE VIEW halves AS SELECT id, ST_MakeEnvelope(180 * id - 360, 0, 180 * id - 180, 9, 4326) AS geom FROM generate_series(1, 2) id;
SELECT a_id, b_id, round(shared_area::numeric, 9) AS shared_area, round(a_fraction::numeric, 9) AS a_fraction
FROM st_gpu_overlaps('around', 'halves', srid => 4326);
-- Layers that do not meet have a NOTICE, unless max_shift bridges the gap.
CREATE VIEW flipped AS SELECT id, ST_FlipCoordinates(geom) AS geom FROM west;
SELECT relation FROM st_gpu_cocluster('west', 'flipped', srid => 4326);
SELECT max_shift, count(st_gpu_changes_win) FROM (
    SELECT max_shift, st_gpu_changes_win(ST_MakeEnvelope(x, 0, x + 1, 1), x > 0, max_shift) OVER (PARTITION BY max_shift)
    FROM unnest('{0,3}'::int[]) x, unnest('{5}'::int[]) max_shift) changed GROUP BY 1;
-- Only degrees are wrapped, and a projection needs no wrapping.
SELECT count(*) FROM st_gpu_overlaps('east', 'west', srid => 6933);
SELECT count(*) FROM st_gpu_overlaps('cells', 'cells', srid => 4326);
SELECT st_gpu_cocluster_win(ST_SetSRID(geom, 3857), is_b) OVER ()
FROM (SELECT geom, false FROM east UNION ALL SELECT geom, true FROM west) v (geom, is_b);

-- Every system of longitude and latitude has the NOTICE about degrees, and no other system has.
INSERT INTO spatial_ref_sys (srid, proj4text) VALUES (990001, '+proj=longlat +ellps=bessel');
CREATE VIEW square AS SELECT 1 AS id, ST_MakeEnvelope(0, 0, 1, 1, current_setting('test.srid')::int) AS geom;
DO $$
DECLARE srid text;
BEGIN
    FOREACH srid IN ARRAY '{0,3857,2263,7405,990002,4326,4269,4979,5498,104905,990001}'::text[] LOOP
        PERFORM set_config('test.srid', srid, true);
        PERFORM st_gpu_overlaps('square', 'square');
    END LOOP;
END $$;
DELETE FROM spatial_ref_sys WHERE srid = 990001;

SET client_min_messages = warning;
DROP SCHEMA projections CASCADE;
SELECT used_the_expected_device();
