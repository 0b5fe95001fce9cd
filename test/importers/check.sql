-- The drive follows 101, the roundabout 102 and 103 eastwards, and is next seen on 104. The short side of the roundabout
-- is against its direction. From 103 to 104 lead, shortest first: a footway (106), a canal (105), a street that is
-- one-way against its line (107), a motorway that comes the other way (108), and two roads (109 and 110). The turn into
-- 109 is forbidden.
CREATE TABLE drive AS
SELECT to_timestamp(seconds) AS ts, ST_Point(10 + x / 1e3, 50 + y / 1e3, 4326) AS geom
FROM (VALUES (0, 1, 0.02), (15, 3, -0.02), (45, 7, 0.02), (52, 8, 0), (150, 16, 4.02)) AS fix (seconds, x, y);

-- A road that is driven against its line is negative.
CREATE FUNCTION route(roads regclass, road_id name DEFAULT NULL, oneway name DEFAULT NULL, mode text DEFAULT NULL,
                      restrictions regclass DEFAULT NULL) RETURNS bigint[] LANGUAGE sql AS $$
    SELECT array_agg(CASE WHEN forward THEN edge_id ELSE -edge_id END ORDER BY entered_at)
    FROM (SELECT st_gpu_mapmatch(geom, ts, roads, oneway => oneway, road_id => road_id, mode => mode, max_speed => 100,
                                 restrictions => restrictions) OVER () AS m FROM drive) AS matched, unnest((m).visits) $$;

SELECT expect(format('%s takes the legal way, and not %s', importer, found), found = '{101,102,103,109,104}')
FROM (VALUES ('osm2pgsql', route('planet_osm_line')), ('osm2pgsql with hstore', route('hstore_line')), ('osm2pgsql''s flex output', route('osm_roads')),
             ('ogr2ogr', route('lines', 'osm_id'))) AS matched (importer, found);

-- osm2pgrouting cuts the ways at the junctions.
CREATE VIEW way_costs AS SELECT gid, source, target, cost, reverse_cost, the_geom FROM ways;
CREATE FUNCTION ways_of(route bigint[]) RETURNS bigint[]
RETURN (SELECT array_agg(DISTINCT sign(entered)::int * osm_id) FROM unnest(route) AS entered JOIN ways ON gid = abs(entered));
SELECT expect(format('osm2pgrouting''s %s give the legal way, and not %s', columns, ways_of(found)), ways_of(found) = '{101,102,103,104,109}')
FROM (VALUES ('words', route('ways')), ('numbers', route('ways', oneway => 'one_way')), ('costs', route('way_costs'))) AS matched (columns, found);

SELECT expect(format('a walker takes the footway of %s', roads), 106 = ANY (route(roads, road_id, mode => 'foot')))
FROM (VALUES ('planet_osm_line'::regclass, 'osm_id'), ('osm_roads', 'way_id'), ('lines', 'osm_id')) AS tables (roads, road_id);
SELECT expect(format('%s avoids the forbidden turn, and does not take %s', roads, found), found = '{101,102,103,110,104}')
FROM unnest('{osm_roads, planet_osm_line}'::regclass[]) AS roads, route(roads, restrictions => 'osm_restrictions') AS found;
