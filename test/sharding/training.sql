CREATE TABLE months AS SELECT array_agg(temp_max ORDER BY day) AS obs FROM weather GROUP BY date_trunc('month', day);
CREATE VIEW on_one_server AS
SELECT updates + 1 AS updates, (SELECT hmm_baum_welch(obs, model, '{"max_iter": 1, "tol": 0}') FROM months) AS model FROM fits;
SELECT expect('one server cannot do the job', needs_more_memory('TABLE on_one_server'));
SELECT expect('all shards are asked at once',
              shards_asked_at_once('SELECT hmm_update(counts, (SELECT model FROM fits LIMIT 1)) FROM bucket_counts') = 3);

SET shoal.memory_limit = '1GB';
SELECT expect('each update is that of one server', count(DISTINCT updates) = 10 AND bool_and(abs(x - y) <= 1e-9 * abs(y)))
FROM fits JOIN on_one_server USING (updates), hmm_parameters(fits.model) a, hmm_parameters(on_one_server.model) b,
     LATERAL (SELECT * FROM unnest(a.start, b.start) UNION ALL SELECT * FROM unnest(a.transition, b.transition)
              UNION ALL SELECT * FROM unnest(a.means, b.means) UNION ALL SELECT * FROM unnest(a.covariances, b.covariances)) numbers (x, y);
SET shoal.memory_limit TO DEFAULT;
