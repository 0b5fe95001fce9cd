-- Join GPS fixes to streets, and match them, on the shard that holds their car.
--     examples/sharding/run --file=examples/sharding/by_vehicle.sql

CALL on_shards($$
    CREATE TABLE fixes (car int, ts timestamptz, geom geometry);
    CREATE TABLE roads (osm_id bigint, oneway text, way geometry);
    CREATE VIEW nearby_fixes AS
    SELECT car, osm_id, count(*) AS fixes FROM fixes JOIN roads ON st_gpu_dwithin(geom::geography, way::geography, 10)
    GROUP BY car, osm_id;
    CREATE VIEW matches AS
    SELECT car, ts, (m).edge_id, (m).driven
    FROM (SELECT *, st_gpu_mapmatch(geom, ts, 'roads', road_id => 'osm_id') OVER (PARTITION BY car ORDER BY ts) AS m
          FROM fixes) matched$$);
CALL distribute('fixes', 'car', 'car int, ts timestamptz, geom geometry');
CALL distribute('nearby_fixes', 'car', 'car int, osm_id bigint, fixes bigint');
CALL distribute('matches', 'car', 'car int, ts timestamptz, edge_id bigint, driven float8');

-- Each shard gets some of the cars, and all of the streets.
INSERT INTO fixes SELECT car, ts, geom FROM drives;
SELECT format($$CREATE FOREIGN TABLE roads_%s (osm_id bigint, oneway text, way geometry)
                SERVER %I OPTIONS (table_name 'roads')$$, shard, server),
       format('INSERT INTO roads_%s SELECT osm_id, oneway, way FROM streets', shard)
FROM shards \gexec

SELECT osm_id, sum(fixes) AS fixes FROM nearby_fixes GROUP BY osm_id ORDER BY fixes DESC, osm_id LIMIT 3;
SELECT car, round(sum(driven)) AS metres FROM matches GROUP BY car ORDER BY metres DESC LIMIT 3;
