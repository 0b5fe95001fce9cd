CREATE INDEX ON clustered_cities USING gist ((geom::geography));
CREATE TABLE neighbours AS
SELECT a.id, b.id AS other_id, a.cluster_id, b.cluster_id AS other_cluster_id, count(*) OVER (PARTITION BY a.id) >= 12 AS is_core
FROM clustered_cities AS a JOIN clustered_cities AS b ON ST_DWithin(a.geom::geography, b.geom::geography, 25000);

SELECT expect('the clustered towns are those near a core town, as PostGIS measures',
              ARRAY(SELECT DISTINCT other_id FROM neighbours WHERE is_core ORDER BY 1)
              = ARRAY(SELECT id FROM clustered_cities WHERE cluster_id IS NOT NULL ORDER BY 1));
SELECT expect('neighbouring core towns are together', every(cluster_id = other_cluster_id))
FROM neighbours WHERE is_core AND other_id IN (SELECT id FROM neighbours WHERE is_core);
SELECT expect('distant capitals are apart', count(DISTINCT cluster_id) = 4)
FROM hot_spots WHERE around IN ('City of London', 'Paris', 'Madrid', 'Berlin');
SELECT expect('each hull covers its towns', every(ST_Covers(hull, geom::geography)))
FROM hot_spots JOIN clustered_cities USING (cluster_id);

-- Turning the Earth until the antimeridian runs through a cluster changes nothing about its hull.
CREATE TABLE turned AS
SELECT cluster_id, ST_Point(x - 360 * (x > 180)::int, ST_Y(geom), 4326) AS geom
FROM (SELECT *, 180 + ST_X(geom) - avg(ST_X(geom)) OVER (PARTITION BY cluster_id) AS x FROM clustered_cities) AS moved
WHERE cluster_id IS NOT NULL;
SELECT expect('the clusters now cross the antimeridian', every(ST_XMin(points) < 0 AND ST_XMax(points) > 0)),
       expect('their hulls keep their areas', every(abs(ST_Area(turned_hull) / ST_Area(hull) - 1) < 1e-3)),
       expect('and still cover their towns', every(ST_Covers(turned_hull, points::geography)))
FROM (SELECT cluster_id, ST_Collect(geom) AS points, hull_of(ST_Collect(geom), 5000) AS turned_hull
      FROM turned GROUP BY cluster_id) AS hulls
JOIN hot_spots USING (cluster_id);
