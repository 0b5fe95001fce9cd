SELECT expect('each hot spot has 20 towns', min(towns) >= 20),
       expect('the densities differ more than tenfold', max(ST_Area(hull) / towns) > 10 * min(ST_Area(hull) / towns))
FROM hot_spots;
SELECT expect('distant capitals are in different hot spots', count(DISTINCT cluster_id) = 4)
FROM clustered_cities WHERE name IN ('City of London', 'Paris', 'Madrid', 'Berlin');
SELECT expect('only noise has no strength', every((cluster_id IS NULL) = (strength = 0))) FROM clustered_cities;

SELECT expect('the firmest towns are closer together than the others', avg(firm / loose) < 0.8)
FROM (SELECT avg(reach) FILTER (WHERE strength = 1) AS firm, avg(reach) FILTER (WHERE strength < 1) AS loose
      FROM (SELECT *, gpu_kdistance(geom::geography, 10) OVER () AS reach FROM clustered_cities) AS measured
      WHERE cluster_id IS NOT NULL GROUP BY cluster_id) AS spots;
