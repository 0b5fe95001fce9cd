SELECT expect('the study area has only the people who live in it',
              abs((SELECT sum(population) FROM hexagon_figures)
                  - sum(population * ST_Area(ST_Intersection(geom, area)) / ST_Area(geom))) < 1e-3)
FROM georgia, (SELECT ST_Union(geom) AS area FROM hexagons) study;

WITH pieces AS (
    SELECT hexagons.id AS hexagon_id, percent_poor,
           population * ST_Area(ST_Intersection(georgia.geom, hexagons.geom)) / ST_Area(georgia.geom) AS people
    FROM georgia JOIN hexagons ON ST_Intersects(georgia.geom, hexagons.geom)
), by_postgis AS (
    SELECT hexagon_id, sum(people) AS people, sum(people * percent_poor / 100) AS poor FROM pieces GROUP BY hexagon_id)
SELECT expect('each hexagon gets the count and the rate that PostGIS gives it',
              every((abs(population - people) < 1e-3 AND abs(percent_poor - 100 * poor / people) < 1e-6) IS TRUE))
FROM hexagon_figures FULL JOIN by_postgis USING (hexagon_id);
