-- DBSCAN over one continuous area, with the clusters and the numbers that one server would give.
--     examples/sharding/run --file=examples/sharding/dbscan.sql

CALL on_shards($$
    CREATE TABLE points (tile bigint, is_own bool, is_shared bool, id bigint, geom geometry);
    CREATE TABLE point_seeds (tile bigint, seed bigint, cluster_id int);

    -- Each tile is clustered alone. A cluster of a tile is named by its lowest core row, which is called its seed.
    CREATE VIEW tile_clusters AS
    SELECT tile, is_own, id, is_shared AND (label).is_core AS joins_tiles,
           min(id) FILTER (WHERE (label).is_core) OVER cluster AS seed,
           min(id) FILTER (WHERE is_own) OVER cluster AS first_id
    FROM (SELECT *, gpu_dbscan_detail(geom, eps => 15000, minpoints => 10) OVER (PARTITION BY tile ORDER BY id) AS label
          FROM points) labelled
    WINDOW cluster AS (PARTITION BY tile, (label).cluster_id);

    -- A row that is core in two tiles joins their clusters. The first rows decide the clusters' numbers.
    CREATE VIEW point_links AS
    SELECT tile, seed, id FROM tile_clusters WHERE seed IS NOT NULL AND (joins_tiles OR id = first_id);

    CREATE VIEW point_clusters AS
    SELECT tile, id, cluster_id FROM tile_clusters LEFT JOIN point_seeds USING (tile, seed) WHERE is_own$$);
CALL distribute('points', 'tile', 'tile bigint, is_own bool, is_shared bool, id bigint, geom geometry');
CALL distribute('point_seeds', 'tile', 'tile bigint, seed bigint, cluster_id int');
CALL distribute('point_links', 'tile', 'tile bigint, seed bigint, id bigint');
CALL distribute('point_clusters', 'tile', 'tile bigint, id bigint, cluster_id int');

-- 1. Copy each row to the tiles within twice eps. The margin has a little more, to allow for rounding.
INSERT INTO points
SELECT tile, is_own, is_shared, id, projected
FROM cities, ST_Transform(geom, 3035) AS projected,
     LATERAL (SELECT *, count(*) OVER () > 1 AS is_shared FROM shoal_tiles(projected, size => 700000, margin => 30001)) tiles;

-- 2. Join the tiles' clusters here, and give the shards the result.
INSERT INTO point_seeds
SELECT DISTINCT tile, seed, gpu_components(seed, id) OVER (ORDER BY id) FROM point_links;

-- 3. Each shard can now label its own rows.
SELECT cluster_id, count(*) AS towns, count(DISTINCT tile) AS tiles
FROM point_clusters WHERE cluster_id IS NOT NULL GROUP BY cluster_id ORDER BY towns DESC LIMIT 5;
