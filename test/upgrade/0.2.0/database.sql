-- What a user of release 0.2.0 might have, besides what one of 0.1.0 has. The views take records apart, because a
-- later release may add fields to them.
\ir ../0.1.0/database.sql

-- Changes, links and tiles.
CREATE VIEW uses_changes AS SELECT * FROM st_gpu_changes('a', 'b');
CREATE VIEW uses_changes_text AS
SELECT * FROM st_gpu_changes_text(a => 'a', b => 'b', max_shift => 0, min_iou => 0.2, same_iou => 0.9, a_id => 'code',
                                  b_id => 'code', a_geom => 'geom', b_geom => 'geom', srid => 3857, on_invalid => 'skip');
CREATE TABLE changes AS
SELECT code, st_gpu_changes_win(geom, code LIKE 'b%') OVER (ORDER BY code) AS change
FROM (TABLE a UNION ALL TABLE b) layers;
CREATE VIEW uses_stored_changes AS SELECT code, (change).* FROM changes;
CREATE VIEW uses_changes_win AS
SELECT code, (st_gpu_changes_win(geom => geom, is_b => code LIKE 'b%', max_shift => 0, min_iou => 0.1, same_iou => 0.8,
                                 on_invalid => 'error') OVER (ORDER BY code)).*
FROM (TABLE a UNION ALL TABLE b) layers;
CREATE VIEW uses_components AS
SELECT *, gpu_components(a => a, b => b) OVER (ORDER BY a, b) FROM (VALUES ('x', 'y'), ('y', 'z'), ('v', 'w')) links (a, b);
CREATE VIEW uses_tiles AS SELECT code, tiles.* FROM a, shoal_tiles(geom => geom, size => 10, margin => 1) tiles;

-- Other objects that depend on a function whose signature later releases extend.
CREATE MATERIALIZED VIEW kept_changes AS SELECT * FROM st_gpu_changes('a', 'b', same_iou => 0.7);
CREATE VIEW uses_materialized_view AS TABLE kept_changes;
CREATE FUNCTION count_changes(kind text) RETURNS bigint BEGIN ATOMIC
    SELECT count(*) FROM st_gpu_changes('a', 'b') WHERE change = kind;
END;
CREATE VIEW uses_sql_function AS SELECT count_changes('split');

-- Neighbours and HDBSCAN.
CREATE VIEW uses_knn AS SELECT * FROM gpu_knn(a => 'points', k => 2, max_distance => 5, a_id => 'id', a_col => 'geom');
CREATE VIEW uses_knn_text AS SELECT * FROM gpu_knn_text('points', 'points', 1, 5, 'manhattan', 'code', 'code', 'vec', 'vec');
CREATE VIEW uses_hdbscan AS
SELECT id, gpu_hdbscan(geom => geom, min_cluster_size => 3, minpoints => 2, selection => 'leaf', eps => 0) OVER w AS geom,
       gpu_hdbscan(geog => geog, min_cluster_size => 3) OVER w AS geog,
       gpu_hdbscan(vec => vec, min_cluster_size => 3, metric => 'manhattan') OVER w AS vec
FROM points WINDOW w AS (ORDER BY id);
CREATE VIEW uses_hdbscan_detail AS
SELECT id, (gpu_hdbscan_detail(geom, 3) OVER w).*, (gpu_hdbscan_detail(geog, 3) OVER w).cluster_id AS geog,
       (gpu_hdbscan_detail(vec, 3, 3, 'eom', 0, 'euclidean') OVER w).strength AS vec
FROM points WINDOW w AS (ORDER BY id);
CREATE TABLE labels AS
SELECT id, gpu_dbscan_detail(geom, 1.5, 3) OVER w AS dbscan, gpu_hdbscan_detail(geom, 3) OVER w AS hdbscan
FROM points WINDOW w AS (ORDER BY id);
CREATE VIEW uses_stored_labels AS SELECT id, dbscan, (hdbscan).* FROM labels;

-- Hidden Markov models.
\copy models FROM 'test/fixtures/hmm_models_0.2.0.bin' (FORMAT binary)
CREATE VIEW uses_later_constructors AS VALUES
    (hmm_mixture(start => '{1}', transition => '{{1}}', weights => '{{0.5,0.5}}', means => '{{1,2}}', covariances => '{{1,1}}')),
    (hmm_autoregressive(start => '{1}', transition => '{{1}}', intercepts => '{1}', coefficients => '{{0.5}}', variances => '{2}'));
CREATE VIEW uses_step_log_prob AS
SELECT step, rounded(hmm_step_log_prob(obs => symbol, model => model) OVER (ORDER BY step))
FROM patient, unnest(obs) WITH ORDINALITY steps (symbol, step);
CREATE VIEW uses_forecast AS
SELECT step, rounded(state_probs) AS states, rounded(symbol_probs) AS symbols, hmm_state_name(state => step, model => model)
FROM patient, hmm_forecast(model => hmm_advance(obs => obs, model => model), steps => 2);
CREATE TABLE first_guess AS SELECT hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.1,0.9}}', '{1,9}', '{1,1}') AS init;
CREATE VIEW uses_batch_training AS
SELECT rounded((hmm_parameters(from_init)).means), rounded(hmm_bic(model => from_init, steps => 60)) AS bic,
       round((hmm_parameters(from_random_starts)).log_likelihood)
FROM (SELECT hmm_baum_welch_batch(obs => obs, init => init) OVER () AS from_init,
             hmm_baum_welch_batch(obs => obs, n_states => 2, options => '{"start": "fitted"}') OVER () AS from_random_starts
      FROM series, first_guess) fits;
CREATE TABLE counts AS SELECT hmm_counts(obs, init) AS counts FROM series, first_guess;
CREATE VIEW uses_counts AS SELECT rounded(hmm_counts(obs, init)) FROM series, first_guess;
CREATE VIEW uses_stored_counts AS
SELECT rounded((hmm_parameters(hmm_update(counts, init))).means) AS plain,
       rounded((hmm_parameters(hmm_update(counts, init, '{}'))).transition) AS with_options
FROM counts, first_guess;

-- Map matching. The car turns left from road 1 into road 2.
CREATE TABLE roads (id int PRIMARY KEY, one_way bool, geom geometry);
INSERT INTO roads VALUES (1, false, 'SRID=4326;LINESTRING(0 0, 0.005 0)'), (2, true, 'SRID=4326;LINESTRING(0.005 0, 0.005 0.005)');
CREATE TABLE fixes AS
SELECT timestamptz '2024-01-01 UTC' + i * interval '10 s' AS ts,
       ST_Point(least(i, 4.5) / 1000 + 0.0005, greatest(i - 4.5, 0) / 1000, 4326) AS geom
FROM generate_series(0, 8) i;
CREATE TABLE matches AS SELECT ts, st_gpu_mapmatch(geom, ts, 'roads') OVER (ORDER BY ts) AS m FROM fixes;
CREATE VIEW uses_stored_matches AS
SELECT extract(epoch FROM ts), (m).edge_id, (m).forward, rounded((m).fraction) AS fraction, ST_AsText((m).point, 6) AS point,
       round((m).distance) AS distance, (m).piece, (m).route, (m).route_forward, ST_AsText((m).path, 6) AS path
FROM matches;
CREATE VIEW uses_mapmatch AS
SELECT extract(epoch FROM ts), (st_gpu_mapmatch(geom => geom, ts => ts, roads => 'roads', accuracy => 5, radius => 50,
                                                oneway => 'one_way', road_id => 'id', road_geom => 'geom') OVER w).route,
       (st_gpu_mapmatch(geog => geom::geography, ts => ts, roads => 'roads') OVER w).edge_id
FROM fixes WINDOW w AS (ORDER BY ts);
