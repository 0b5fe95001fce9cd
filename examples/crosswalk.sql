-- Moves a count and a rate from one set of zones to another: Georgia's population and poverty rate, from counties
-- to hexagons around Atlanta.
-- scripts/with-server psql -f examples/crosswalk.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- The study area covers some counties only in part, and most not at all.
CREATE TABLE hexagons AS
SELECT row_number() OVER (ORDER BY i, j) AS id, geom
FROM ST_Buffer(ST_Transform(ST_Point(-84.39, 33.75, 4326), 26916), 25000) AS around, ST_HexagonGrid(3000, around)
WHERE ST_Intersects(geom, around);

-- Computed once, the crosswalk serves every figure that is kept by county. a_fraction is the part of the county's
-- area that lies in the hexagon. a_weight would also move the people from outside the study area into it.
CREATE TABLE crosswalk AS
SELECT a_id AS county_id, b_id AS hexagon_id, a_fraction AS fraction
FROM st_gpu_overlaps('georgia', 'hexagons', a_id => 'id', b_id => 'id');

-- People are taken to be spread evenly over their county. A rate cannot be added up, so move the two counts
-- that it is made of, and divide them afterwards.
CREATE TABLE hexagon_figures AS
SELECT hexagon_id, sum(population * fraction) AS population,
       sum(percent_poor * population * fraction) / sum(population * fraction) AS percent_poor
FROM crosswalk JOIN georgia ON georgia.id = county_id
GROUP BY hexagon_id;

SELECT count(*) AS hexagons, round(sum(population)) AS population,
       round(min(percent_poor)) AS least_percent_poor, round(max(percent_poor)) AS most_percent_poor
FROM hexagon_figures;
