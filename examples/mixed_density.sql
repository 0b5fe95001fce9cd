-- Finds hot spots where some regions are much denser than others, so that no single eps fits them all.
-- scripts/with-server psql -f examples/mixed_density.sql
\set ON_ERROR_STOP on
\ir data/load.sql
\ir hull.sql

-- HDBSCAN needs no distance. A hot spot has at least 20 towns, and is denser than the land around it.
CREATE TABLE clustered_cities AS
SELECT id, name, population, geom, (label).cluster_id, (label).strength
FROM (SELECT *, gpu_hdbscan_detail(geom::geography, min_cluster_size => 20, minpoints => 10) OVER (ORDER BY id) AS label
      FROM cities) AS labelled;

CREATE TABLE hot_spots AS
SELECT cluster_id,
       (array_agg(name ORDER BY population DESC, id))[1] AS around,
       count(*) AS towns,
       hull_of(ST_Collect(geom), metres => 5000)::geography(Polygon) AS hull
FROM clustered_cities
WHERE cluster_id IS NOT NULL
GROUP BY cluster_id;
ALTER TABLE hot_spots ADD PRIMARY KEY (cluster_id);

-- These are the three densest hot spots and the three sparsest.
WITH spots AS (SELECT around, towns, round(ST_Area(hull) / 1e6 / towns) AS km2_per_town FROM hot_spots)
(SELECT * FROM spots ORDER BY km2_per_town, around LIMIT 3)
UNION ALL
(SELECT * FROM spots ORDER BY km2_per_town DESC, around LIMIT 3)
ORDER BY km2_per_town, around;
