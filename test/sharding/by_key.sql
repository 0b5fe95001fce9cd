SELECT expect('all shards are asked at once', shards_asked_at_once('TABLE town_clusters') = 3),
       expect('every shard has clusters', count(DISTINCT tableoid) = 3)
FROM town_clusters WHERE cluster_id IS NOT NULL;
SELECT expect('the clusters are those of one server', have_the_same_rows('TABLE town_clusters', $$
    SELECT country, id, gpu_dbscan(geom::geography, 25000, 12) OVER (PARTITION BY country ORDER BY id) FROM cities$$));
