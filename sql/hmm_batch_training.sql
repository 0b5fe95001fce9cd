-- hmm_baum_welch_batch, and one update in the two halves hmm_counts and hmm_update.
\pset format unaligned
\pset null NULL
CREATE FUNCTION pg_temp.are_close(one hmm_model, other hmm_model) RETURNS bool BEGIN ATOMIC
    SELECT bool_and(coalesce(abs(a::float8 - b::float8) <= 1e-8 * (1 + abs(a::float8)), false))
    FROM ROWS FROM (jsonb_path_query(one::jsonb, 'strict $.** ? (@.type() == "number")'),
                    jsonb_path_query(other::jsonb, 'strict $.** ? (@.type() == "number")')) pairs (a, b);
END;
SELECT hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}', '{0,4}', '{1,1}') AS normal \gset
CREATE TEMP TABLE series AS SELECT id, numbers AS obs FROM generate_series(1, 12) id, hmm_sample(:'normal', 20 * id + 60, id);

-- Each row has its own number of states and its own options, and gets the model that it would get alone.
SET client_min_messages = warning;
SELECT count(*), bool_and(pg_temp.are_close(model, (SELECT hmm_baum_welch(own, n_states, options) FROM (SELECT obs AS own) one)))
FROM (SELECT *, hmm_baum_welch_batch(obs, n_states, options) OVER (PARTITION BY id % 2) AS model
      FROM series, LATERAL (VALUES (id % 10 + 1, jsonb_build_object(
          'max_iter', 3, 'seed', id, 'emission', ('{gaussian,mixture,autoregressive}'::text[])[id % 3 + 1]))) v (n_states, options)) fitted;
SELECT bool_and(pg_temp.are_close(model, (SELECT hmm_baum_welch(own, :'normal'::hmm_model) FROM (SELECT obs AS own) one)))
FROM (SELECT obs, hmm_baum_welch_batch(obs, :'normal'::hmm_model) OVER () AS model FROM series) fitted;
RESET client_min_messages;
SELECT count(hmm_baum_welch_batch) FROM (SELECT hmm_baum_welch_batch(obs, 2) OVER () FROM series) fitted;
SELECT used_the_expected_device();

-- Each row learns its own symbols and dimensions, unless the option gives the symbols.
SELECT obs, hmm_baum_welch_batch(obs, 1) OVER ()::jsonb -> 'symbols' AS own,
       hmm_baum_welch_batch(obs, 1, options => '{"symbols": ["a", "b", "c"]}') OVER ()::jsonb -> 'emission' AS shared
FROM (VALUES (ARRAY['b', 'a']), (ARRAY['c'])) v (obs);
SELECT hmm_baum_welch_batch(obs, 1) OVER ()::jsonb -> 'means' AS means FROM (VALUES ('{1,3}'::real[]), ('{{1,2},{3,6}}')) v (obs);

-- A row that cannot be trained gives NULL, and is counted. NULL arguments are not counted.
SELECT obs, n_states, hmm_baum_welch_batch(obs, n_states, '{"min_variance": 1}') OVER () IS NOT NULL AS is_trained
FROM (VALUES ('{1}'::float8[], 2), ('{}', 2), (NULL, 2), ('{NULL,NULL}', 2), ('{1,1e200}', 2), ('{1,2,8,9}', 2), ('{1,2}', NULL)) v (obs, n_states);
SELECT hmm_baum_welch_batch(ARRAY[2, 2], hmm_categorical('{1}', '{{1}}', '{{1,0}}')) OVER ();

-- Counts of parts add up to one update of the whole.
CREATE TEMP TABLE counts AS
SELECT hmm_counts(obs, :'normal') AS counts FROM series GROUP BY id % 3
UNION ALL SELECT hmm_counts(obs, :'normal') FROM series WHERE false;
SET client_min_messages = warning;
SELECT pg_temp.are_close((SELECT hmm_update(counts, :'normal', options) FROM counts),
                 (SELECT hmm_baum_welch(obs, :'normal'::hmm_model, options)::jsonb - '{log_likelihood,iterations,converged}'::text[] FROM series)::hmm_model)
FROM unnest('{"{}", "{\"fixed\": \"start\", \"pseudocount\": 2, \"min_variance\": 0.99}", "{\"covariance\": \"tied\"}"}'::jsonb[]) given,
     LATERAL (SELECT given || '{"max_iter": 1}') v (options);
SELECT pg_temp.are_close((SELECT hmm_update(counts, model, options) FROM (SELECT hmm_counts(obs, model) AS counts FROM series) counted),
                         (SELECT hmm_baum_welch(obs, model, options)::jsonb - '{log_likelihood,iterations,converged}'::text[] FROM series)::hmm_model) AS if_stationary
FROM (VALUES (hmm_gaussian('{0.75,0.25}', '{{0.9,0.1},{0.3,0.7}}', '{0,4}', '{1,1}'), '{"start": "stationary", "max_iter": 1}'::jsonb)) v (model, options);
RESET client_min_messages;
SELECT abs(sum(counts[1]) - (SELECT sum(hmm_forward(obs, :'normal')) FROM series)) < 1e-8 AS has_log_likelihood, sum(counts[2]) AS steps FROM counts;
SELECT hmm_update(counts, :'normal') FROM counts WHERE counts IS NULL;
SELECT hmm_update(counts, :'normal') = :'normal' AS is_unchanged FROM (SELECT hmm_counts('{}'::float8[], :'normal') AS counts) nothing;

\set VERBOSITY terse
SELECT hmm_baum_welch_batch(obs, 2) OVER () FROM (VALUES ('{1,2}'::float8[]), ('{1,NaN}')) v (obs);
SELECT hmm_baum_welch_batch(obs, 0) OVER () FROM series;
SELECT hmm_baum_welch_batch(obs, 2, '{"fixed": "emission"}') OVER () FROM series;
SELECT hmm_update(counts, (:'normal'::jsonb || '{"means": [0, 5]}')::hmm_model) FROM counts;
SELECT hmm_update(counts[2:], :'normal') FROM counts;
SELECT hmm_update(counts[:3] || '{-1}' || counts[5:], :'normal') FROM counts WHERE counts IS NOT NULL;
SELECT hmm_counts(obs, NULL) FROM series;
SELECT hmm_counts(obs, hmm_gaussian('{1}', '{{1}}', ARRAY[id], '{1}')) FROM series;
