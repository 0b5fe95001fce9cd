-- Cluster each country's towns on the shard that holds the country.
--     examples/sharding/run --file=examples/sharding/by_key.sql

-- postgres_fdw never sends a window function to a shard, so each shard needs a view that calls it.
CALL on_shards($$
    CREATE TABLE towns (country text, id int, geom geometry);
    CREATE VIEW town_clusters AS
    SELECT country, id, gpu_dbscan(geom::geography, 25000, 12) OVER (PARTITION BY country ORDER BY id) AS cluster_id
    FROM towns$$);
CALL distribute('towns', 'country', 'country text, id int, geom geometry');
CALL distribute('town_clusters', 'country', 'country text, id int, cluster_id int');

INSERT INTO towns SELECT country, id, geom FROM cities;

-- Cluster ids count from 0 in each country.
SELECT tableoid::regclass AS shard, country, count(DISTINCT cluster_id) AS clusters, count(cluster_id) AS towns
FROM town_clusters GROUP BY shard, country ORDER BY towns DESC LIMIT 5;
