\set whole 'SELECT id::bigint, gpu_dbscan(ST_Transform(geom, 3035), 15000, 10) OVER (ORDER BY id) FROM cities'
-- A GPU would hold most of this job in its own memory, which shoal.memory_limit does not count.
SET shoal.device = cpu;
SELECT expect('one server cannot do the job', needs_more_memory(:'whole'));
RESET shoal.device;
SELECT expect('all shards are asked at once',
              shards_asked_at_once('SELECT DISTINCT tile, seed, gpu_components(seed, id) OVER (ORDER BY id) FROM point_links') = 3);
SELECT expect('few rows reach the coordinator', count(*) < 56000 / 5) FROM point_links;
SELECT expect('many clusters cross between shards', count(*) > 20)
FROM (SELECT FROM point_clusters GROUP BY cluster_id HAVING count(DISTINCT tableoid) > 1) crossing;

SET shoal.memory_limit = '1GB';
SELECT expect('the clusters are those of one server', have_the_same_rows(:'whole', 'SELECT id, cluster_id FROM point_clusters'));
SET shoal.memory_limit TO DEFAULT;
