-- Match two polygon layers across the cuts between shards, with the clusters that one server would give.
--     examples/sharding/run --file=examples/sharding/polygons.sql

CALL on_shards($$
    CREATE TABLE polygons (tile bigint, is_own bool, is_shared bool, is_b bool, id bigint, geom geometry);
    CREATE TABLE polygon_seeds (tile bigint, seed bigint, cluster_id int);

    -- Each tile is matched alone. `node` names a polygon of either layer, and the lowest one in a cluster is its seed.
    CREATE VIEW tile_matches AS
    SELECT tile, is_own, is_shared, is_b, id, node,
           min(node) FILTER (WHERE cluster_id IS NOT NULL) OVER (PARTITION BY tile, cluster_id) AS seed
    FROM (SELECT *, 2 * id + is_b::int AS node,
                 st_gpu_cocluster_win(geom, is_b, min_overlap => 0.3) OVER (PARTITION BY tile) AS cluster_id
          FROM polygons) matched;

    -- A polygon that lies in two tiles joins their clusters.
    CREATE VIEW polygon_links AS
    SELECT tile, seed, node FROM tile_matches WHERE seed IS NOT NULL AND (is_shared OR node = seed);

    CREATE VIEW polygon_clusters AS
    SELECT tile, is_b, id, cluster_id FROM tile_matches LEFT JOIN polygon_seeds USING (tile, seed) WHERE is_own$$);
CALL distribute('polygons', 'tile', 'tile bigint, is_own bool, is_shared bool, is_b bool, id bigint, geom geometry');
CALL distribute('polygon_seeds', 'tile', 'tile bigint, seed bigint, cluster_id int');
CALL distribute('polygon_links', 'tile', 'tile bigint, seed bigint, node bigint');
CALL distribute('polygon_clusters', 'tile', 'tile bigint, is_b bool, id bigint, cluster_id int');

-- 1. Copy each polygon to the tiles that its box meets. Two polygons that overlap then share a tile.
INSERT INTO polygons
SELECT tile, is_own, is_shared, is_b, id, projected
FROM (SELECT false, id, geom FROM counties_old UNION ALL SELECT true, id, geom FROM counties_new) layers (is_b, id, geom),
     ST_Transform(geom, 3968) AS projected,
     LATERAL (SELECT *, count(*) OVER () > 1 AS is_shared FROM shoal_tiles(projected, size => 150000)) tiles;

-- 2. Join the tiles' clusters here, and give the shards the result.
INSERT INTO polygon_seeds
SELECT DISTINCT tile, seed, gpu_components(seed, node) OVER (ORDER BY node) FROM polygon_links;

-- 3. Each shard can now label its own polygons.
SELECT old, new, count(*) AS clusters
FROM (SELECT count(*) FILTER (WHERE NOT is_b) AS old, count(*) FILTER (WHERE is_b) AS new
      FROM polygon_clusters WHERE cluster_id IS NOT NULL GROUP BY cluster_id) sizes
GROUP BY old, new ORDER BY old, new;
