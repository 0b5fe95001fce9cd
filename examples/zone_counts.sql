-- Counts the towns and their people in each hexagon of a grid over Europe.
-- scripts/with-server psql -f examples/zone_counts.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- SRID 3035 keeps areas, so the hexagons are all equally large.
CREATE TABLE zones AS
SELECT row_number() OVER (ORDER BY i, j) AS id, geom
FROM ST_HexagonGrid(60000, ST_MakeEnvelope(2.6e6, 1.4e6, 7.4e6, 5.2e6, 3035));

-- Neither table needs an index. The left join keeps the zones that have no town.
CREATE TABLE zone_counts AS
SELECT zones.id, count(cities.id) AS towns, coalesce(sum(population), 0) AS people
FROM zones LEFT JOIN cities ON st_gpu_intersects(zones.geom, ST_Transform(cities.geom, 3035))
GROUP BY zones.id;

SELECT count(*) AS zones, count(*) FILTER (WHERE towns > 0) AS with_towns, max(towns) AS most_towns FROM zone_counts;
