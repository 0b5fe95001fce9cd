-- Finds where points crowd together, and draws a hull around each crowd.
-- scripts/with-server psql -f examples/hot_spots.sql
\set ON_ERROR_STOP on
\ir data/load.sql
\ir hull.sql

-- On geography, eps is in metres. A town in no crowd gets NULL.
CREATE TABLE clustered_cities AS
SELECT *, gpu_dbscan(geom::geography, eps => 25000, minpoints => 12) OVER (ORDER BY id) AS cluster_id
FROM cities;

-- The margin of 5 km also gives an area to a crowd whose towns lie on one line.
CREATE TABLE hot_spots AS
SELECT cluster_id,
       (array_agg(name ORDER BY population DESC, id))[1] AS around,
       count(*) AS towns,
       hull_of(ST_Collect(geom), metres => 5000)::geography(Polygon) AS hull
FROM clustered_cities
WHERE cluster_id IS NOT NULL
GROUP BY cluster_id;
ALTER TABLE hot_spots ADD PRIMARY KEY (cluster_id);

SELECT around, towns, round(ST_Area(hull) / 1e6) AS km2
FROM hot_spots ORDER BY towns DESC, around LIMIT 5;
