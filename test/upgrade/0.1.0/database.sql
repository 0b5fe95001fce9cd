-- What a user of release 0.1.0 might have: tables, stored models, and views over every function. The views name the
-- arguments, since the names are part of the interface, and round what may differ in its last digits.
CREATE FUNCTION rounded(float8) RETURNS numeric RETURN round($1::numeric, 4);
CREATE FUNCTION rounded(float8[]) RETURNS numeric[] RETURN $1::numeric(12, 4)[];

-- Matching polygons.
CREATE TABLE a (id int PRIMARY KEY, code text, geom geometry);
CREATE TABLE b (LIKE a INCLUDING ALL);
INSERT INTO a VALUES (1, 'a1', ST_MakeEnvelope(0, 0, 4, 2, 3857)), (2, 'a2', ST_MakeEnvelope(10, 0, 12, 2, 3857)),
                     (3, 'a3', ST_MakeEnvelope(20, 0, 21, 1, 3857));
INSERT INTO b VALUES (1, 'b1', ST_MakeEnvelope(0, 0, 1, 2, 3857)), (2, 'b2', ST_MakeEnvelope(1, 0, 4, 2, 3857)),
                     (3, 'b3', ST_MakeEnvelope(11, 0, 13, 2, 3857));

CREATE VIEW uses_cocluster AS SELECT * FROM st_gpu_cocluster('a', 'b');
CREATE VIEW uses_cocluster_text AS
SELECT * FROM st_gpu_cocluster_text(a => 'a', b => 'b', min_overlap => 0.6, a_id => 'code', b_id => 'code',
                                    a_geom => 'geom', b_geom => 'geom', srid => 3857, on_invalid => 'skip');
CREATE VIEW uses_overlaps AS SELECT * FROM st_gpu_overlaps('a', 'b', 0, 'id', 'id', 'geom', 'geom', NULL, 'error');
CREATE VIEW uses_overlaps_text AS SELECT * FROM st_gpu_overlaps_text('a', 'b', a_id => 'code', b_id => 'code');
CREATE VIEW uses_cocluster_win AS
SELECT code, st_gpu_cocluster_win(geom => geom, is_b => code LIKE 'b%', min_overlap => 0.3) OVER (ORDER BY code)
FROM (TABLE a UNION ALL TABLE b) layers;
CREATE VIEW uses_links AS
SELECT *, gpu_cocluster(a_id => a_id, b_id => b_id) OVER (ORDER BY a_id, b_id)
FROM (VALUES (1, 1), (2, 1), (3, 2)) links (a_id, b_id);

-- DBSCAN.
CREATE TABLE points AS
SELECT id::int, 'p' || id AS code, ST_Point(x, 0) AS geom, ST_Point(x / 1000.0, 0)::geography AS geog,
       ARRAY[x, 0]::float8[] AS vec, timestamptz '2024-01-01 UTC' + id * interval '1 hour' AS ts
FROM unnest('{0,1,2,10,11,12,30}'::int[]) WITH ORDINALITY places (x, id);

CREATE VIEW uses_dbscan AS
SELECT id,
       gpu_dbscan(geom => geom, eps => 1.5, minpoints => 3, weight => 1, ts => ts, eps_time => '2 hours') OVER w AS geom,
       gpu_dbscan(geog => geog, eps => 150, minpoints => 3) OVER w AS geog,
       gpu_dbscan(vec => vec, eps => 1.5, minpoints => 3, metric => 'manhattan', weight => 1) OVER w AS vec
FROM points WINDOW w AS (ORDER BY id);
CREATE VIEW uses_dbscan_detail AS
SELECT id, gpu_dbscan_detail(geom, 1.5, 3) OVER w AS geom, gpu_dbscan_detail(geog, 150, 3) OVER w AS geog,
       (gpu_dbscan_detail(vec, 1.5, 3) OVER w).is_core
FROM points WINDOW w AS (ORDER BY id);
CREATE VIEW uses_kdistance AS
SELECT id, gpu_kdistance(geom => geom, k => 3) OVER () AS geom, rounded(gpu_kdistance(geog, 3) OVER ()) AS geog,
       gpu_kdistance(vec, 3, metric => 'euclidean') OVER () AS vec
FROM points;
CREATE VIEW uses_dbscan_clusters AS
SELECT * FROM gpu_dbscan_clusters(source => 'points', eps => 1.5, minpoints => 3, id => 'id', col => 'geom');
CREATE VIEW uses_dbscan_clusters_text AS
SELECT * FROM gpu_dbscan_clusters_text('points', 1.5, 3, 'code', 'vec', metric => 'euclidean');

-- Hidden Markov models. The stored ones are in the bytes that 0.1.0 wrote.
CREATE TABLE models (name text, model hmm_model);
CREATE UNIQUE INDEX ON models (model);
\copy models FROM 'test/fixtures/hmm_models_v1.bin' (FORMAT binary)
CREATE TABLE patient AS
SELECT model, '{normal,cold,étourdi}'::text[] AS obs FROM models WHERE name = 'categorical';
CREATE TABLE series AS
SELECT array_agg(10 * (t / 10 % 2) + sin(t) ORDER BY t) AS obs, array_agg(1 + t / 10 % 2 ORDER BY t) AS labels
FROM generate_series(0, 59) t;

CREATE VIEW uses_stored_models AS
SELECT name, model, md5(hmm_model_send(model)), model::jsonb::hmm_model = model AS survives_jsonb, parts.*
FROM models, hmm_parameters(model => model) parts;
CREATE VIEW uses_operators AS
SELECT x.name, x.model < y.model AS lt, x.model <= y.model AS le, x.model = y.model AS eq, x.model <> y.model AS ne,
       x.model >= y.model AS ge, x.model > y.model AS gt
FROM models x, patient y;
CREATE VIEW uses_constructors AS VALUES
    (hmm_categorical(start => '{1}', transition => '{{1}}', emission => '{{0.5,0.5}}', symbols => '{x,y}'::text[],
                     states => '{only}', unknown => 'missing')),
    (hmm_gaussian('{1}', '{{1}}', means => '{2}', covariances => '{3}')),
    (hmm_poisson('{1}', '{{1}}', rates => '{4}')),
    (hmm_scores('{1}', '{{1}}'));
CREATE VIEW uses_inference AS
SELECT hmm_viterbi(obs => obs, model => model), rounded(hmm_forward(obs, model)) AS forward,
       rounded(hmm_posterior(obs, model)) AS posterior, rounded(hmm_filter(obs, model)) AS filter,
       rounded(hmm_path_log_prob(obs, model, path => '{1,1,2}')) AS path, hmm_state_names('{2,1}', model)
FROM patient;
CREATE VIEW uses_matrices AS
SELECT hmm_viterbi(obs, start => start, transition => transition, emission => emission),
       rounded(hmm_forward(obs, start, transition, emission))
FROM hmm_parameters((SELECT model FROM patient)), (VALUES ('{1,2,3}'::int[])) sequences (obs);
CREATE VIEW uses_batches AS
SELECT hmm_viterbi_batch(obs, model) OVER (), rounded(hmm_forward_batch(obs, model) OVER ()) AS forward,
       rounded(hmm_posterior_batch(obs, model) OVER ()) AS posterior
FROM patient;
CREATE VIEW uses_states AS
SELECT step, hmm_state(symbol, model) OVER w, rounded(hmm_state_probs(symbol, model, past_only => true) OVER w)
FROM patient, unnest(obs) WITH ORDINALITY steps (symbol, step) WINDOW w AS (ORDER BY step);
CREATE VIEW uses_segments AS SELECT * FROM hmm_segments(path => '{1,1,2}');
CREATE VIEW uses_sample AS SELECT sample.* FROM patient, hmm_sample(model, steps => 8, seed => 1) sample;
CREATE VIEW uses_training AS
SELECT name, rounded(transition) AS transition, rounded(means) AS means, rounded(covariances) AS covariances
FROM (SELECT hmm_baum_welch(obs, init) AS from_init, hmm_baum_welch(obs, init, '{"max_iter": 1}') AS one_update,
             hmm_fit_labeled(obs, labels) AS labeled, hmm_fit_labeled(obs, labels, '{}') AS labeled_with_options
      FROM series, hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.1,0.9}}', '{1,9}', '{1,1}') init) fits,
     LATERAL (VALUES ('from init', from_init), ('one update', one_update), ('labeled', labeled),
                     ('labeled with options', labeled_with_options)) named (name, model),
     hmm_parameters(model);
-- A release may choose other random starts, but on this data they all lead to one optimum. There are two sequences,
-- because the default start for a single one differs between releases.
CREATE VIEW uses_random_starts AS
SELECT round((hmm_parameters(hmm_baum_welch(obs, 2))).log_likelihood / 2) AS plain,
       round((hmm_parameters(hmm_baum_welch(obs, 2, '{"seed": 7}'))).log_likelihood / 2) AS with_options
FROM series, generate_series(1, 2);

CREATE VIEW uses_devices AS SELECT device, usable FROM shoal_devices() WHERE device = 'cpu';
CREATE VIEW uses_last_run AS SELECT json_object_keys(to_json(run)) AS column_name FROM shoal_last_run() run;
