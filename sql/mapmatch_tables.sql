-- The road tables that st_gpu_mapmatch takes, and its errors.
CREATE SCHEMA mapmatch_tables;
SET search_path = mapmatch_tables, public;

-- Places are given in metres from a point in Helsinki.
CREATE FUNCTION placed(geom geometry, srid int DEFAULT 4326) RETURNS geometry
RETURN ST_Transform(ST_SetSRID(ST_Translate(geom, 385000, 6672000), 3067), srid);
CREATE TABLE fixes AS SELECT step, placed(ST_Point(x, y)) AS geom FROM (VALUES (1, 100, 3), (2, 300, -2), (3, 702, 301), (4, 900, 298)) v (step, x, y);
-- A minus sign marks a road that is driven against its line, and each piece has a list of its own.
CREATE FUNCTION route(roads regclass, oneway name DEFAULT NULL, road_id name DEFAULT NULL, road_geom name DEFAULT NULL) RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(edges::text, ' ' ORDER BY piece) FROM (
        SELECT (m).piece, array_agg(CASE WHEN is_forward THEN edge ELSE -edge END ORDER BY step, i) AS edges
        FROM (SELECT step, st_gpu_mapmatch(geom, NULL, roads, NULL, NULL, oneway, road_id, road_geom) OVER (ORDER BY step) AS m FROM fixes) matched,
             unnest((m).route, (m).route_forward) WITH ORDINALITY entered (edge, is_forward, i)
        GROUP BY 1) pieces $$;

-- Two streets. Between them, 3 is a short one-way against the drive, 4 is the way round, and 5 crosses both on bridges.
CREATE TABLE streets AS SELECT id, is_oneway, line::geometry FROM (VALUES
    (1, false, 'LINESTRING(0 0, 400 0, 600 0, 1000 0)'), (2, false, 'LINESTRING(1000 300, 600 300, 500 300, 0 300)'),
    (3, true, 'LINESTRING(500 300, 400 0)'), (4, false, 'LINESTRING(600 0, 640 150, 600 300)'),
    (5, false, 'LINESTRING(350 -50, 700 350)')) v (id, is_oneway, line);

-- As osm2pgsql makes it: whole ways in Web Mercator, a key that may repeat, OpenStreetMap's words, and rivers too
CREATE TABLE planet_osm_line AS
SELECT id::bigint AS osm_id, 'residential' AS highway, CASE WHEN is_oneway THEN 'yes' END AS oneway, placed(line, 3857) AS way FROM streets;
INSERT INTO planet_osm_line VALUES (1, 'residential', 'no', placed('LINESTRING(1000 0, 1500 0)', 3857)),
                                   (9, NULL, NULL, placed('LINESTRING(400 0, 600 300)', 3857));
CREATE VIEW highways AS SELECT * FROM planet_osm_line WHERE highway IS NOT NULL;
SELECT route('highways'), route('planet_osm_line') AS with_the_river;
SELECT used_the_expected_device();

-- As osm2pgrouting makes it: cut at the junctions, with nodes and costs. 16 shares vertices, but no node.
CREATE TABLE ways (gid bigint PRIMARY KEY, osm_id bigint, source bigint, target bigint, cost float8, reverse_cost float8,
                   one_way int, oneway text, the_geom geometry(LineString, 4326));
INSERT INTO ways SELECT gid, 1, source, target, 1, CASE WHEN gid = 13 THEN -1 ELSE 1 END, (gid = 13)::int,
                        CASE WHEN gid = 13 THEN 'YES' ELSE 'UNKNOWN' END, placed(line::geometry)
FROM (VALUES (11, 1, 2, 'LINESTRING(0 0, 400 0)'), (12, 2, 3, 'LINESTRING(400 0, 600 0)'), (13, 4, 2, 'LINESTRING(600 300, 400 0)'),
             (14, 3, 4, 'LINESTRING(600 0, 600 300)'), (15, 5, 4, 'LINESTRING(1000 300, 600 300)'),
             (16, 6, 7, 'LINESTRING(400 0, 600 300)')) v (gid, source, target, line);
CREATE VIEW only_costs AS SELECT gid, source, target, cost::numeric, reverse_cost::int, the_geom FROM ways;
CREATE VIEW no_nodes AS SELECT gid, oneway, the_geom FROM ways;
CREATE VIEW no_directions AS SELECT gid, source, target, the_geom FROM ways;
SELECT route('ways'), route('ways', oneway => 'one_way'), route('only_costs') AS only_costs, route('no_nodes') AS no_nodes,
       route('no_directions') AS no_directions;

-- As ogr2ogr makes it from Geofabrik's shapefiles: multilines, text ids and lettered directions. Here they have heights too.
CREATE TABLE lines (ogc_fid serial PRIMARY KEY, osm_id varchar, "ONEWAY" varchar, wkb_geometry geometry(MultiLineStringZ, 4326));
INSERT INTO lines (osm_id, "ONEWAY", wkb_geometry)
SELECT 100 + id, CASE WHEN is_oneway THEN 'F' ELSE 'B' END, ST_Multi(ST_Force3D(placed(line))) FROM streets ORDER BY id;
INSERT INTO lines (osm_id, wkb_geometry) VALUES (NULL, NULL), ('none', 'SRID=4326;MULTILINESTRING Z EMPTY');
SELECT route('lines'), route('lines', road_id => 'osm_id');

-- As ogr2ogr makes it from OpenStreetMap's own files, with the direction among other tags
CREATE TABLE tagged AS
SELECT id AS ogc_fid, placed(line) AS wkb_geometry,
       CASE id WHEN 1 THEN '"bicycle:oneway"=>"-1","note"=>"\"oneway\"=>\"-1\""' WHEN 3 THEN '"lit"=>"no","oneway"=>"yes"' END::varchar AS other_tags
FROM streets;
CREATE VIEW untagged AS SELECT ogc_fid, wkb_geometry FROM tagged;
SELECT route('tagged'), route('untagged') AS untagged;

-- Each way to name a direction, for a short cut that is drawn with the drive and then against it
CREATE TABLE directions (id int, oneway text, geom geography);
INSERT INTO directions SELECT id, NULL, placed(line) FROM streets WHERE id < 5;
CREATE FUNCTION route_if(word text, short_cut geometry) RETURNS text BEGIN ATOMIC
    UPDATE directions SET oneway = word, geom = placed(short_cut) WHERE id = 3;
    SELECT route('directions');
END;
CREATE FUNCTION routes_if(word text) RETURNS text
RETURN route_if(word, 'LINESTRING(400 0, 600 300)') || ' ' || route_if(word, 'LINESTRING(600 300, 400 0)');
SELECT word, routes_if(word) FROM unnest('{yes, " True ", 1, 1.0, -1, reverse, no, 0, "", reversible, "yes;no", NULL}'::text[]) word;
\set SHOW_CONTEXT never
SELECT routes_if('T');
UPDATE directions SET oneway = 'B';
SELECT word, routes_if(word) FROM unnest('{F, T, B}'::text[]) word;

-- A multiline's parts are laid end to end, and a curve is stroked
CREATE TABLE shapes AS SELECT id, geom::geometry FROM (VALUES
    (1, 'MULTILINESTRING((0 0, 100 0), (500 0, 800 0))'), (2, 'CIRCULARSTRING(0 1000, 100 1100, 200 1000)'), (3, 'LINESTRING(0 2000, 0 2000)')) v (id, geom);
SELECT (m).edge_id, round((m).fraction::numeric, 3) AS fraction, round((m).distance) AS distance
FROM (SELECT x, st_gpu_mapmatch(ST_Point(x, y), NULL, 'shapes') OVER (PARTITION BY x) AS m FROM (VALUES (600, 1), (100, 1102), (3, 2000)) v (x, y)) matched
ORDER BY 1;

-- The roads are projected to the fixes' SRID, which may differ from trace to trace
SELECT srid, (m).edge_id, ST_SRID((m).point), ST_SRID((m).path), round((m).distance::numeric, 1) AS distance
FROM (SELECT srid, step, st_gpu_mapmatch(ST_Transform(geom, srid), NULL, 'highways') OVER (PARTITION BY srid ORDER BY step) AS m
      FROM fixes, unnest('{3067, 3857, 4326}'::int[]) srid) matched
WHERE step = 4 ORDER BY 1;

-- The roads are read once, and as the caller
CREATE SEQUENCE readings;
CREATE VIEW counted AS SELECT * FROM ways WHERE (SELECT nextval('readings')) > 0;
SELECT count(m) FROM (SELECT st_gpu_mapmatch(geom, NULL, 'counted') OVER (PARTITION BY trace ORDER BY step) AS m
                      FROM fixes, generate_series(1, 100) trace) matched;
SELECT currval('readings');
CREATE ROLE regress_driver;
GRANT USAGE ON SCHEMA mapmatch_tables TO regress_driver;
GRANT SELECT ON fixes, lines TO regress_driver;
ALTER TABLE lines ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_street ON lines USING (ogc_fid = 1);
SET ROLE regress_driver;
SELECT route('ways');
SELECT route('lines');
RESET ROLE;

-- Bad arguments
SELECT st_gpu_mapmatch(geom, NULL, NULL) OVER () FROM fixes;
SELECT st_gpu_mapmatch(geom, NULL, 'ways_pkey') OVER () FROM fixes;
SELECT st_gpu_mapmatch(geom, NULL, 'ways', radius => 'NaN') OVER () FROM fixes;
SELECT st_gpu_mapmatch(geom, NULL, 'ways', radius => step) OVER (ORDER BY step) FROM fixes;
SELECT st_gpu_mapmatch(ST_MakeLine(geom, geom), NULL, 'ways') OVER () FROM fixes;
SELECT st_gpu_mapmatch(ST_SetSRID(geom, 4325 + step), NULL, 'ways') OVER (ORDER BY step) FROM fixes;
SELECT st_gpu_mapmatch(ST_SetSRID(geom, 0), NULL, 'ways', 10) OVER () FROM fixes;
SELECT route('ways', oneway => 'direction');
SELECT route('ways', road_geom => 'cost');
SELECT route('fixes');

-- Bad rows
CREATE TABLE bad (id text, source int, target int, oneway text, geom geometry);
CREATE FUNCTION route_with(road bad) RETURNS text BEGIN ATOMIC
    DELETE FROM bad;
    INSERT INTO bad VALUES (1, 1, 2, NULL, placed('LINESTRING(0 0, 400 0)'));
    INSERT INTO bad SELECT (road).*;
    SELECT route('bad');
END;
SELECT route_with((NULL, 2, 3, NULL, 'SRID=4326;LINESTRING(0 0, 1 1)'));
SELECT route_with(('A7', 2, 3, NULL, 'SRID=4326;LINESTRING(0 0, 1 1)'));
SELECT route_with(('7', NULL, 3, NULL, 'SRID=4326;LINESTRING(0 0, 1 1)'));
SELECT route_with(('7', 2, 3, 'uphill', 'SRID=4326;LINESTRING(0 0, 1 1)'));
SELECT route_with(('7', 2, 3, NULL, 'SRID=4326;POLYGON((0 0, 1 1, 0 1, 0 0))'));
SELECT route_with(('7', 2, 3, NULL, 'SRID=3857;LINESTRING(0 0, 1 1)'));
SELECT route_with(('7', 2, 3, NULL, 'SRID=4326;LINESTRING(0 0, 385000 6672000)'));

SET client_min_messages = warning;
DROP SCHEMA mapmatch_tables CASCADE;
DROP ROLE regress_driver;
