\pset format unaligned
\pset null NULL
-- The second model is large enough to be stored out of line.
CREATE TABLE models (id int, model hmm_model);
ALTER TABLE models ALTER model SET STORAGE EXTERNAL;
INSERT INTO models VALUES
    (0, hmm_categorical('{0.6,0.4}', '{{0.7,0.3},{0.4,0.6}}', '{{0.5,0.4,0.1,0},{0.1,0.3,0.6,0}}')),
    (2, hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}', '{1,3}', '{1,1}')),
    (3, NULL);
INSERT INTO models
SELECT 1, hmm_categorical(array_fill(1 / 40.0, '{40}'),
                          array_agg(ARRAY(SELECT (1 + (i * 7 + j * 3) % 40) / 820.0 FROM generate_series(1, 40) j)),
                          array_agg(ARRAY[i / 100.0, (41 - i) / 100.0, 0.2, 0.39]))
FROM generate_series(1, 40) i;
CREATE TABLE sequences AS
SELECT id, ARRAY(SELECT nullif((id * t * t + t / 2) % 4, 0) FROM generate_series(1, id % 9) t) AS obs
FROM generate_series(1, 24) id
UNION ALL VALUES (28, '{1,4}'::int[]), (32, NULL);

-- A batch gives the results of the plain functions, whatever each row's model.
CREATE FUNCTION are_close(a float8[], b float8[]) RETURNS bool
RETURN (a IS NULL) = (b IS NULL) AND array_dims(a) IS NOT DISTINCT FROM array_dims(b)
    AND NOT EXISTS (SELECT FROM unnest(a, b) pair (x, y) WHERE (x = y OR abs(x - y) < 1e-12) IS NOT TRUE AND (x, y) IS DISTINCT FROM (NULL, NULL));
SELECT count(*), count(path) AS paths, count(score) AS scores,
       bool_and(path IS NOT DISTINCT FROM hmm_viterbi(obs, model)) AS viterbi,
       bool_and(are_close(ARRAY[score], ARRAY[hmm_forward(obs, model)])) AS forward,
       bool_and(are_close(chances, hmm_posterior(obs, model))) AS posterior
FROM (SELECT obs, model, hmm_viterbi_batch(obs, model) OVER () AS path,
             hmm_forward_batch(obs, model) OVER (ORDER BY s.id DESC) AS score,
             hmm_posterior_batch(obs, model) OVER (PARTITION BY s.id % 3) AS chances
      FROM sequences s JOIN models m ON m.id = s.id % 4) batched;

-- More rows than fit in memory at once.
SELECT model AS hf FROM models WHERE id = 0 \gset
SET shoal.memory_limit = '8MB';
SELECT count(*), count(DISTINCT path), bool_and(path[1] = 1 + id % 2) AS in_order
FROM (SELECT id, hmm_viterbi_batch(array_fill(1 + id % 2 * 2, '{500}'), :'hf') OVER () AS path
      FROM generate_series(1, 4000) id) batched;
RESET shoal.memory_limit;

-- A sequence that is large and stored out of line is read by a path of its own.
CREATE TEMP TABLE stored (obs int[]);
ALTER TABLE stored ALTER obs SET STORAGE EXTERNAL;
INSERT INTO stored SELECT array_fill(1, '{600000}') || array_fill(3, '{600000}');
SELECT segment.* FROM stored, hmm_segments(hmm_viterbi(obs, :'hf')) segment;

-- One step a row.
SELECT patient, day, hmm_state(feeling, :'hf') OVER days,
       (hmm_state_probs(feeling, :'hf') OVER days)::numeric(5, 4)[] AS given_all,
       (hmm_state_probs(feeling, :'hf', past_only => true) OVER days)::numeric(5, 4)[] AS given_past
FROM (VALUES ('a', 3, 3), ('a', 1, 1), ('a', 2, 2), ('b', 1, NULL), ('b', 2, 3), ('impossible', 1, 4)) v (patient, day, feeling)
WINDOW days AS (PARTITION BY patient ORDER BY day) ORDER BY patient, day;
SELECT hmm_state(x, model) OVER (ORDER BY t) FROM unnest('{0.5,NULL,4,3.5}'::numeric[]) WITH ORDINALITY v (x, t), models WHERE id = 2;
SELECT hmm_state(x, hmm_gaussian('{0.5,0.5}', '{{0.5,0.5},{0.5,0.5}}', '{{0,0},{5,5}}', '{{1,1},{1,1}}')) OVER (ORDER BY t)
FROM (VALUES (1, '{0,1}'::real[]), (2, '{NULL,4}'), (3, NULL), (4, '{6,5}')) v (t, x);
SELECT hmm_state(1, NULL) OVER (), hmm_viterbi_batch('{1}', NULL) OVER ();

-- The frame ROWS UNBOUNDED PRECEDING keeps later rows out, even an impossible one. Any other part of the partition is refused.
SELECT (hmm_state_probs(x, model) OVER (w ROWS UNBOUNDED PRECEDING))::numeric(3, 2)[] AS framed,
       (hmm_state_probs(x, model, true) OVER w)::numeric(3, 2)[] AS past_only, hmm_state_probs(x, model) OVER w AS whole
FROM unnest('{1,2,4,1}'::int[]) WITH ORDINALITY u (x, t), CAST(:'hf' AS hmm_model) model WINDOW w AS (ORDER BY t);
SELECT hmm_state(1, :'hf') OVER (ROWS UNBOUNDED PRECEDING);
SELECT frame, sqlstate_of(format('SELECT hmm_state_probs(1, %L, true) OVER (ORDER BY t %s) FROM generate_series(1, 2) t', :'hf', frame))
FROM unnest(ARRAY['ROWS 5 PRECEDING', 'RANGE UNBOUNDED PRECEDING', 'ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING',
                  'ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW', 'GROUPS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES']) frame;
SELECT (hmm_state_probs(1, :'hf', past_only => true) OVER (ROWS UNBOUNDED PRECEDING))::numeric(3, 2)[] AS past_only,
       hmm_state(1, :'hf') OVER (ORDER BY 1) AS default_frame,
       hmm_state(1, :'hf') OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS whole_partition;

-- A large model outlives its statement, but not a change to it.
INSERT INTO models VALUES (20, hmm_poisson(array_fill(0.01, '{100}'), array_fill(0.01, '{100,100}'), array_fill(1, '{100}')));
SELECT hmm_forward('{0}', model)::numeric(5, 3) FROM models WHERE id = 20;
SELECT hmm_forward('{0,0}', model)::numeric(5, 3) FROM models WHERE id = 20;
UPDATE models SET model = model::jsonb || jsonb_build_object('rates', array_fill(3, '{100}')) WHERE id = 20;
SELECT hmm_forward('{0}', model)::numeric(5, 3) FROM models WHERE id = 20;

-- Copies of one model are that model.
INSERT INTO models SELECT 11, model::text::hmm_model FROM models WHERE id = 1;
SELECT count(state) FROM (SELECT hmm_state(1, model) OVER () AS state FROM models WHERE id IN (1, 11)) copies;

SELECT hmm_state(1, model) OVER (ORDER BY id) FROM models;
SELECT hmm_state_probs(1, :'hf', t = 2) OVER (ORDER BY t) FROM generate_series(1, 2) t;
SELECT hmm_state_probs(1, :'hf', NULL) OVER ();
SELECT hmm_state(t, :'hf') OVER (ORDER BY t) FROM generate_series(1, 5) t;
SELECT hmm_state(ARRAY[1, 2], :'hf') OVER ();
SELECT hmm_forward_batch(ARRAY[1, t], :'hf') OVER (ORDER BY t) FROM generate_series(1, 5) t;

DROP FUNCTION are_close;
DROP TABLE models, sequences;
SELECT hmm_viterbi_batch('{3}', :'hf') OVER ();
SELECT used_the_expected_device();
