SELECT expect('each new image appears once', count(*) = (SELECT count(*) FROM today)),
       expect('most join a cluster, and some are noise', count(cluster_id) BETWEEN count(*) / 2 AND count(*) - 1),
       expect('those that join are mostly of the digit that the cluster had', avg((digit = usual_digit)::int) > 0.85)
FROM labelled_today JOIN today USING (id)
LEFT JOIN (SELECT cluster_id, mode() WITHIN GROUP (ORDER BY digit) AS usual_digit FROM members JOIN digits USING (id)
           GROUP BY cluster_id) AS usual USING (cluster_id);
