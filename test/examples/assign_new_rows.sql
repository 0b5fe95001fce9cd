SELECT expect('each new case appears once', count(*) = (SELECT count(*) FROM new_cases)),
       expect('some join a cluster, and some are noise', count(cluster_id) BETWEEN 1 AND count(*) - 1),
       expect('each has the cluster of its nearest core case, as PostGIS measures',
              every(cluster_id IS NOT DISTINCT FROM (
                  SELECT core.cluster_id FROM core_cases AS core WHERE ST_DWithin(core.geom, new_cases.geom, 6)
                  ORDER BY ST_Distance(core.geom, new_cases.geom), core.id LIMIT 1)))
FROM assigned_cases JOIN new_cases USING (id);
