-- Models with a family for each column.
\pset format unaligned
\pset null NULL
SELECT hmm_columns('{0.6,0.4}', '{{0.9,0.1},{0.2,0.8}}', '[
    {"family": "gamma", "mean": [0.5, 3], "variance": [0.25, 3], "zero": [0.1, 0]},
    {"family": "Von_Mises", "mean": [3, 0], "concentration": [0.5, 4]}]', '{rest,travel}') AS track,
       hmm_columns('{0.5,0.5}', '{{0.9,0.1},{0.1,0.9}}', '[{"family": "bernoulli", "probability": [0.1, 0.9]}]') AS coin \gset
SELECT :'track'::hmm_model, :'track'::jsonb::hmm_model = :'track' AS survives_jsonb;
SELECT kind, states, start, means FROM hmm_parameters(:'track');
SELECT state, name, share::numeric(4, 3), duration::numeric(3, 1), mean::numeric(4, 3)[], variance::numeric(4, 3)[], is_floored
FROM hmm_states(:'track');

-- One state shows each density, which is written out beside it.
SELECT family, abs(hmm_forward(ARRAY[x], hmm_columns('{1}', '{{1}}', jsonb_build_array(parameters::jsonb || jsonb_build_object('family', family))))
                   - ln(density)) < 1e-12 AS is_right
FROM (VALUES ('gaussian', '{"mean": [1], "variance": [4]}', 3, exp(-0.5) / sqrt(8 * pi())),
             ('student_t', '{"location": [1], "scale": [2], "degrees": [1]}', 5, 1 / (10 * pi())),
             ('student_t', '{"location": [0], "scale": [1], "degrees": [1e18]}', 1, exp(-0.5) / sqrt(2 * pi())),
             ('gamma', '{"mean": [2], "variance": [2]}', 3, 3 * exp(-3)),
             ('gamma', '{"mean": [2], "variance": [4], "zero": [0.25]}', 0, 0.25),
             ('von_mises', '{"mean": [1], "concentration": [0]}', 100, 1 / (2 * pi())),
             ('von_mises', '{"mean": [3], "concentration": [1]}', 3 - pi(), exp(-1) / (2 * pi() * 1.2660658777520084)),
             ('bernoulli', '{"probability": [0.3]}', 0, 0.7),
             ('poisson', '{"rate": [2]}', 3, exp(-2) * 8 / 6)) v (family, parameters, x, density);

-- Columns of one family are the same as that kind of model.
SELECT hmm_posterior(obs, hmm_columns(start, transition, '[{"family": "poisson", "rate": [1, 5]}, {"family": "poisson", "rate": [0, 2]}]'))
       = hmm_posterior(obs, hmm_poisson(start, transition, '{{1,0},{5,2}}')) AS poisson,
       hmm_posterior(obs, hmm_columns(start, transition, '[{"family": "gaussian", "mean": [1, 5], "variance": [1, 2]}, {"family": "gaussian", "mean": [0, 2], "variance": [3, 4]}]'))
       = hmm_posterior(obs, hmm_gaussian(start, transition, '{{1,0},{5,2}}', '{{1,3},{2,4}}')) AS gaussian
FROM (VALUES ('{{1,0},{NULL,3},{6,NULL}}'::int[], '{0.5,0.5}'::float8[], '{{0.9,0.1},{0.2,0.8}}'::float8[])) v (obs, start, transition);

-- Any column may be missing, angles wrap around, and a value of probability 0 is impossible.
SELECT hmm_state_names(hmm_viterbi('{{0,NULL},{0.3,-3.1},{NULL,NULL},{4,6.3},{NULL,0.1}}'::float8[], :'track'), :'track');
SELECT hmm_forward('{0}'::float8[], hmm_columns('{1}', '{{1}}', '[{"family": "gamma", "mean": [1], "variance": [1]}]'));

-- Flags are numbers, booleans or the text of either.
SELECT hmm_forward('{1,0,NULL}'::int[], :'coin') = ALL (ARRAY[
    hmm_forward('{t,f,NULL}'::bool[], :'coin'), hmm_forward('{true,0,NULL}'::text[], :'coin'),
    hmm_forward('{1.0,0,NULL}'::numeric[], :'coin')]) AS are_alike;
SELECT hmm_state(flag, :'coin') OVER (ORDER BY t) FROM unnest('{t,t,f,f}'::bool[]) WITH ORDINALITY u (flag, t);
SELECT mean::numeric(3, 2)[] FROM hmm_states((SELECT hmm_fit(t % 4 = 0, 1, '{"emission": "bernoulli"}') FROM generate_series(1, 40) t));

-- Each way of training finds the model from which the data was drawn.
CREATE TEMP TABLE drawn AS SELECT path, numbers FROM hmm_sample(:'track', 3000, 1);
CREATE TEMP TABLE fits AS
WITH given AS (SELECT *, '{"emission": ["gamma", "von_mises"]}'::jsonb AS options FROM drawn)
SELECT 'seeded' AS way, hmm_baum_welch(numbers, 2, options) AS model FROM given
UNION ALL SELECT 'batch', hmm_baum_welch_batch(numbers, 2, options) OVER () FROM given
UNION ALL SELECT 'init', hmm_baum_welch(numbers, :'track'::hmm_model, options) FROM given
UNION ALL SELECT 'labels', hmm_fit_labeled(numbers, path, options) FROM given
UNION ALL SELECT 'halves', hmm_update(counts, :'track') FROM (SELECT hmm_counts(numbers, :'track') AS counts FROM drawn) counted;
SELECT way, bool_and(abs(found.mean[1] / truth.mean[1] - 1) < 0.1 AND cos(found.mean[2] - truth.mean[2]) > 0.97
                     AND abs(found.variance[2] - truth.variance[2]) < 0.05 AND abs(found.duration / truth.duration - 1) < 0.2) AS is_close
FROM fits, hmm_states(model) found JOIN hmm_states(:'track') truth USING (state) GROUP BY way ORDER BY way;
-- The chain has 2 free parameters, and each state 3 + 2.
SELECT round((hmm_bic(model, 3000) + 2 * log_likelihood) / ln(3000)) AS parameters FROM fits, hmm_parameters(model) WHERE way = 'seeded';
SELECT hmm_forward(numbers, :'track') < 0 AS is_scored FROM drawn;
SELECT used_the_expected_device();

-- One name stands for all columns. Student's t is not moved by a faulty reading, and zeros need no floor under gamma.
SELECT kind, (model::jsonb #>> '{columns,1,location,0}')::numeric(2, 0) AS location
FROM (SELECT hmm_fit(ARRAY[sin(t), CASE t WHEN 50 THEN 1e6 ELSE 7 + cos(t) END], 1, '{"emission": "student_t"}') AS model
      FROM generate_series(1, 200) t) fitted, hmm_parameters(model);
SELECT state, round(mean[1]) AS mean, is_floored
FROM hmm_states((SELECT hmm_fit(t / 50 % 2 * (300 + 20 * sin(t)), 2, '{"emission": "gamma"}' ORDER BY t) FROM generate_series(0, 399) t));

-- Random starts tell amounts apart that differ by orders of magnitude.
SELECT bool_and((hmm_parameters(seeded)).log_likelihood > truth) AS is_as_likely_as_the_truth
FROM (SELECT hmm_baum_welch_batch(numbers, 3, '{"emission": "gamma"}') OVER () AS seeded, hmm_forward(numbers, model) AS truth
      FROM hmm_columns('{0.4,0.3,0.3}', '{{0.94,0.04,0.02},{0.03,0.94,0.03},{0.02,0.04,0.94}}',
                       '[{"family": "gamma", "mean": [0.01, 1, 300], "variance": [0.0002, 0.5, 90000], "zero": [0.6, 0.1, 0]}]') model,
           generate_series(1, 8) seed, hmm_sample(model, 500, seed)) fitted;

-- Columns that are constant or empty leave a model that can be used.
SET client_min_messages = warning;
SELECT family, bool_and(hmm_forward(obs, model) BETWEEN -1e4 AND 1e4) AS is_usable
FROM (SELECT family, obs, hmm_baum_welch_batch(obs, 2, jsonb_build_object('emission', ARRAY[family, 'gaussian'])) OVER () AS model
      FROM unnest('{gaussian,student_t,gamma,von_mises,bernoulli,poisson}'::text[]) family, unnest('{0,1,NULL}'::float8[]) x,
           LATERAL (SELECT array_agg(ARRAY[x, t / 10 % 2 * 5 + sin(t)]) AS obs FROM generate_series(1, 60) t) series) fitted
GROUP BY family ORDER BY family;
RESET client_min_messages;

\set VERBOSITY terse
SELECT hmm_fit(x, 2, '{"emission": "gamma"}' ORDER BY t) FROM unnest('{1,0,-2}'::float8[]) WITH ORDINALITY u (x, t);
SELECT hmm_baum_welch(obs, 2, '{"emission": ["gaussian", "bernoulli"]}') FROM (VALUES ('{{-1,0},{2,1}}'::int[]), ('{{3,1},{4,2}}')) v (obs);
SELECT hmm_baum_welch_batch('{{0.5,1},{1,1.5}}'::float8[], 2, '{"emission": ["gamma", "poisson"]}') OVER ();
SELECT hmm_forward('{{-1,0}}'::float8[], :'track');
SELECT hmm_forward('{{t,f}}'::bool[], :'track');
SELECT hmm_baum_welch('{{1,2},{3,4}}'::float8[], 1, options)
FROM (VALUES ('{"emission": ["gamma"]}'::jsonb)) v (options);
SELECT hmm_baum_welch('{1,2}'::float8[], 1, '{"emission": []}');
SELECT hmm_baum_welch('{1,2}'::float8[], 1, '{"emission": ["mixture"]}');
SELECT hmm_baum_welch('{1,2}'::float8[], 1, '{"emission": "gamma", "covariance": "full"}');
SELECT hmm_baum_welch('{{1,2},{3,4}}'::float8[], :'track'::hmm_model, '{"emission": "gamma"}');
SELECT hmm_update(counts, :'track') FROM (SELECT hmm_counts(numbers, model) AS counts FROM drawn, fits WHERE way = 'init') counted;
CREATE FUNCTION pg_temp.error_of(columns jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN hmm_columns('{1}', '{{1}}', columns);
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT pg_temp.error_of(columns::jsonb)
FROM unnest(ARRAY[NULL, '[]', '{"family": "poisson"}', '[1]', '[[{}]]', '[{"rate": [1]}]', '[{"family": "beta"}]',
    '[{"family": "poisson"}]', '[{"family": "poisson", "rate": 1}]', '[{"family": "poisson", "rate": [1, 2]}]',
    '[{"family": "poisson", "rate": [-1]}]', '[{"family": "poisson", "rate": [1], "mean": [1]}]', '[{"family": "gamma", "shape": [1]}]',
    '[{"family": "gamma", "mean": [0], "variance": [1]}]', '[{"family": "gamma", "mean": [1], "variance": [1e-20]}]',
    '[{"family": "bernoulli", "probability": [1.5]}]', '[{"family": "gaussian", "mean": [0], "variance": [0]}]',
    '[{"family": "student_t", "location": [0], "scale": [1], "degrees": [0]}]']) columns;
