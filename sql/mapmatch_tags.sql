-- What tags, costs and turn restrictions say about a road.
CREATE SCHEMA mapmatch_tags;
SET search_path = mapmatch_tags, public;
\set SHOW_CONTEXT never

-- Between the roads 1 and 4 lie the short cut 2, which is drawn against the drive, and the way round, 3.
CREATE TABLE lines AS SELECT id, line::geometry AS geom
FROM (VALUES (1, 'LINESTRING(0 0, 300 0)'), (2, 'LINESTRING(700 0, 300 0)'), (3, 'LINESTRING(300 0, 500 100, 700 0)'),
             (4, 'LINESTRING(700 0, 1000 0)')) v (id, line);
CREATE FUNCTION route(roads regclass, mode text DEFAULT NULL, restrictions regclass DEFAULT NULL, km_per_hour float8 DEFAULT 20) RETURNS bigint[]
LANGUAGE sql AS $$
    SELECT array_agg(CASE WHEN forward THEN edge_id ELSE -edge_id END ORDER BY entered_at)
    FROM (SELECT st_gpu_mapmatch(ST_Point(x, 1), to_timestamp(3.6 * x / km_per_hour), roads, mode => mode, restrictions => restrictions) OVER () AS m
          FROM unnest('{200, 800}'::int[]) x) matched, unnest((m).visits) $$;

-- Each mode that takes the short cut, for its tags in jsonb, in JSON with other spacing, and in the text of an hstore
CREATE TABLE tagged AS SELECT id AS way_id, '{"highway": "secondary"}'::jsonb AS tags, geom FROM lines;
CREATE VIEW as_json AS SELECT way_id, jsonb_pretty(tags) AS other_tags, geom FROM tagged;
CREATE VIEW as_hstore AS
SELECT way_id, (SELECT string_agg(format('%s=>%s', to_json(key), coalesce(to_json(value)::text, 'NULL')), ', ') FROM jsonb_each_text(tags)) AS tags, geom FROM tagged;
CREATE VIEW as_columns AS
SELECT way_id, geom, t.* FROM tagged, jsonb_to_record(tags) t (highway text, route text, oneway text, "oneway:bicycle" text, "oneway:foot" text,
    cycleway text, junction text, access text, motor_vehicle text, bicycle text, foot text);
CREATE FUNCTION short_cutters(own jsonb) RETURNS text LANGUAGE sql AS $$
    UPDATE tagged SET tags = own WHERE way_id = 2;
    SELECT string_agg(DISTINCT modes, ' or ') FROM unnest('{tagged, as_json, as_hstore, as_columns}'::regclass[]) roads,
        LATERAL (SELECT string_agg(mode, ' ') FROM unnest('{car, bicycle, foot}'::text[]) mode WHERE -2 = ANY (route(roads, mode))) found (modes) $$;
SELECT tags, short_cutters(tags) FROM unnest(ARRAY[
    '{"highway": "secondary"}', '{"waterway": "canal"}', '{"route": "ferry"}', '{"highway": "footway"}', '{"highway": "Cycleway"}',
    '{"highway": "footway", "bicycle": "yes"}', '{"highway": "track", "motor_vehicle": "yes"}', '{"highway": "proposed"}',
    '{"highway": "secondary", "access": "no", "foot": "yes"}', '{"highway": "secondary", "foot": "no"}',
    '{"highway": "secondary", "oneway": "yes"}', '{"highway": "secondary", "oneway": true}',
    '{"highway": "secondary", "oneway": "yes", "oneway:bicycle": "no"}', '{"highway": "secondary", "oneway": "yes", "cycleway": "opposite_lane"}',
    '{"highway": "path", "oneway:foot": "yes"}', '{"highway": "secondary", "junction": "roundabout"}',
    '{"highway": "motorway"}', '{"highway": "motorway", "oneway": "no"}',
    '{"highway": "secondary", "note": {"oneway": "yes"}, "name": "\"oneway\": \"yes\"", "oneway": null}']::jsonb[]) tags;

-- A table without any road says so
CREATE VIEW unclassed AS SELECT id, NULL::text AS highway, geom FROM lines;
SELECT route('unclassed');

-- A slow road loses to a fast one if the time is short
UPDATE tagged SET tags = '{"highway": "secondary", "maxspeed": "15 mph"}' WHERE way_id = 2;
SELECT route('tagged', km_per_hour => 20) AS slowly, route('tagged', km_per_hour => 75) AS quickly;

-- The mode is judged from the speeds. A road that does not suit it is still taken if the fixes leave no choice.
UPDATE tagged SET tags = '{"highway": "secondary", "oneway": "yes", "oneway:bicycle": "no"}' WHERE way_id = 2;
CREATE FUNCTION route_at(km_per_hour float8) RETURNS bigint[] LANGUAGE sql AS $$
    SELECT array_agg(edge_id ORDER BY entered_at)
    FROM (SELECT st_gpu_mapmatch(ST_Point(x, 1), to_timestamp(3.6 * x / km_per_hour), 'tagged') OVER () AS m
          FROM generate_series(0, 1000, 20) x) matched, unnest((m).visits) WHERE length > 100 $$;
SELECT route_at(5) AS walking, route_at(18) AS cycling, route_at(50) AS driving;
UPDATE tagged SET tags = '{"highway": "pedestrian"}' WHERE way_id = 2;
SELECT route_at(50);

-- Costs and letters
CREATE VIEW osm2po AS SELECT *, 0.1 AS cost, CASE id WHEN 2 THEN 1000000 ELSE 0.1 END AS reverse_cost FROM lines;
CREATE VIEW closed AS SELECT *, 'no' AS oneway, CASE id WHEN 2 THEN -1 ELSE 1 END AS cost, CASE id WHEN 2 THEN -1 ELSE 1 END AS reverse_cost FROM lines;
CREATE VIEW only_f AS SELECT *, CASE id WHEN 2 THEN 'F' END AS oneway FROM lines;
CREATE VIEW numbered AS SELECT *, 2 AS oneway FROM lines;
CREATE VIEW recommended AS SELECT *, CASE id WHEN 2 THEN 'recommended' END AS oneway FROM lines;
SELECT roads, route(roads) FROM unnest('{osm2po, closed, only_f, numbered, recommended}'::regclass[]) roads;

-- Road 2 runs from its target to its source. Costs are from source to target, and oneway follows the line.
CREATE VIEW swapped AS SELECT * FROM lines JOIN (VALUES (1, 1, 2), (2, 2, 3), (3, 2, 3), (4, 3, 4)) v (id, source, target) USING (id);
CREATE VIEW swapped_costs AS SELECT *, 1 AS cost, -1 AS reverse_cost FROM swapped;
CREATE VIEW swapped_oneway AS SELECT *, true AS oneway FROM swapped;
SELECT roads, route(roads) FROM unnest('{swapped, swapped_costs, swapped_oneway}'::regclass[]) roads;

-- Turn restrictions
CREATE TABLE turns (from_id int, to_id numeric, via geometry, kind text);
CREATE FUNCTION route_with(turn turns, mode text DEFAULT NULL) RETURNS bigint[] LANGUAGE sql AS $$
    DELETE FROM turns;
    INSERT INTO turns SELECT (turn).*;
    SELECT route('lines', mode, 'turns') $$;
SELECT route_with((1, 2, 'POINT(300 0)', 'no_straight_on')) AS forbidden, route_with((1, 3, 'POINT(300 0)', 'ONLY_left_turn')) AS only_other,
       route_with((1, 2, 'POINT(0 0)', 'no_straight_on')) AS elsewhere, route_with((1, 9, 'POINT(300 0)', 'only_left_turn')) AS missing_road,
       route_with((1, 2, 'POINT(300 0)', 'no_straight_on'), 'foot') AS on_foot;
SELECT route_with((71, 72, 'POINT(300 0)', 'no_straight_on')) AS with_other_keys;
SELECT route_with((1, 2, NULL, 'no_straight_on'));
SELECT route_with((1, 2.5, 'POINT(300 0)', 'no_straight_on'));
SELECT route_with((1, 2, 'POINT(300 0)', 'give_way'));
SELECT route_with((1, 2, 'LINESTRING(300 0, 310 0)', 'no_u_turn'));
SELECT route_with((1, 2, 'SRID=4326;POINT(10 50)', 'no_u_turn'));
SELECT route('lines', restrictions => 'lines');

SET client_min_messages = warning;
DROP SCHEMA mapmatch_tags CASCADE;
