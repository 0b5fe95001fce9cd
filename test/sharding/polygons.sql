CREATE VIEW whole AS
SELECT is_b, id::bigint, st_gpu_cocluster_win(ST_Transform(geom, 3968), is_b) OVER (ORDER BY id, is_b)
FROM (SELECT false, id, geom FROM counties_old UNION ALL SELECT true, id, geom FROM counties_new) layers (is_b, id, geom);
SELECT expect('one server cannot do the job', needs_more_memory('TABLE whole'));
SELECT expect('all shards are asked at once',
              shards_asked_at_once('SELECT DISTINCT tile, seed, gpu_components(seed, node) OVER (ORDER BY node) FROM polygon_links') = 3);
SELECT expect('many clusters cross between shards', count(*) > 20)
FROM (SELECT FROM polygon_clusters GROUP BY cluster_id HAVING count(DISTINCT tableoid) > 1) crossing;

SET shoal.memory_limit = '1GB';
SELECT expect('the clusters are those of one server', have_the_same_rows('TABLE whole', 'SELECT is_b, id, cluster_id FROM polygon_clusters'));
SET shoal.memory_limit TO DEFAULT;
