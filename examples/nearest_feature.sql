-- Finds the nearest feature for each row, without an index.
-- scripts/with-server psql -f examples/nearest_feature.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- Views choose the rows, and the cast to geography gives distances in metres.
CREATE VIEW towns AS SELECT id, geom::geography FROM cities WHERE population < 500000;
CREATE VIEW large_cities AS SELECT id, geom::geography FROM cities WHERE population >= 500000;

CREATE TABLE nearest_city AS
SELECT a_id AS town_id, b_id AS city_id, distance FROM gpu_knn('towns', 'large_cities', a_id => 'id', b_id => 'id');

SELECT town.name AS remotest_town, city.name AS nearest_city, round(distance / 1000) AS km
FROM nearest_city JOIN cities AS town ON town.id = town_id JOIN cities AS city ON city.id = city_id
ORDER BY distance DESC LIMIT 3;

-- Lines and polygons are measured between their nearest points. A row with nothing within max_distance has no
-- pair, so a LEFT JOIN keeps it.
CREATE VIEW rural_counties AS SELECT * FROM georgia WHERE population < 100000;
CREATE VIEW urban_counties AS SELECT * FROM georgia WHERE population >= 100000;

CREATE TABLE nearest_urban_county AS
SELECT id, b_id AS urban_id, distance
FROM rural_counties
LEFT JOIN gpu_knn('rural_counties', 'urban_counties', max_distance => 50000, a_id => 'id', b_id => 'id') ON a_id = id;

SELECT count(*) AS rural_counties, count(urban_id) AS within_50_km FROM nearest_urban_county;
