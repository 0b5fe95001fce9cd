-- Fits that would collapse, and the options that shape a fit.
\pset format unaligned
\pset null NULL
CREATE FUNCTION pg_temp.least_variance(model hmm_model) RETURNS float8
RETURN (SELECT min(v) FROM hmm_parameters(model), unnest(covariances) v);

-- The likeliest fit would put a state on the three zeros.
SELECT pg_temp.least_variance(hmm_baum_welch('{1.3,-0.4,0,2.1,-1.7,0,0.6,-0.9,0,1.1,-2.2,0.3}'::float8[], 2)) > 0.01 AS is_sound;

-- Heavy-tailed returns, rounded to ticks.
SELECT setseed(0.25);
CREATE FUNCTION pg_temp.normal() RETURNS float8 RETURN sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());
CREATE TEMP TABLE returns AS
SELECT t / 63 AS share, array_agg(round(8 * pg_temp.normal() / sqrt((pg_temp.normal() ^ 2 + pg_temp.normal() ^ 2 + pg_temp.normal() ^ 2) / 3)) / 800) AS obs
FROM generate_series(0, 100 * 63 - 1) t GROUP BY 1;
SET client_min_messages = warning;
SELECT n_states, count(*) FILTER (WHERE pg_temp.least_variance(model) < 1e-3 * (SELECT var_pop(x) FROM unnest(obs) x)) <= 2 AS few_collapse
FROM (SELECT *, hmm_baum_welch_batch(obs, n_states) OVER () AS model FROM returns, generate_series(2, 3) n_states) fitted
GROUP BY n_states ORDER BY n_states;
RESET client_min_messages;

-- A no-data code gets a state of its own, without a NOTICE, and leaves the others as they are. So it does where the
-- starts are screened on a sample.
SELECT steps, code, means[2:3]::numeric(3, 1)[], covariances[2:3]::numeric(3, 1)[]
FROM (VALUES (1000, -99999999), (1000, -1e30), (20000, -9999)) v (steps, code),
     LATERAL (SELECT array_agg(CASE t WHEN steps - 400 THEN code ELSE 5 * (t / 50 % 2) + sin(t) END ORDER BY t) AS obs
              FROM generate_series(1, steps) t) series,
     LATERAL (SELECT hmm_baum_welch(own, 3, '{"tol": 1e-4}') AS model FROM (SELECT obs AS own) one) fitted,
     hmm_parameters(model);

-- Neither many regimes nor a wide gap between them widens a variance.
SELECT round(log_likelihood) AS log_likelihood, (SELECT count(DISTINCT round(m / 100)) FROM unnest(means) m) AS groups
FROM (SELECT hmm_baum_welch(ARRAY(SELECT 100 * (t % 32) + sin(t) FROM generate_series(1, 640) t), 32) AS model) fitted,
     hmm_parameters(model);
SELECT (hmm_parameters(hmm_baum_welch(ARRAY(SELECT 1e9 * (t / 50 % 2) + sin(t) FROM generate_series(1, 400) t), 2)))
       .covariances::numeric(3, 1)[];

-- A narrow state is sound beside one that must cover two regimes.
SELECT pg_temp.least_variance(hmm_baum_welch(ARRAY(SELECT 1e8 * (t / 50 % 3) + sin(t) FROM generate_series(1, 300) t), 2))::numeric(3, 1);

-- Zeros at night are a regime, and their state keeps a floor that scales with the data.
SET client_min_messages = warning;
SELECT unit, covariance, state, share::numeric(2, 1), round(mean[1] / unit / 100) * 100 AS mean, is_floored,
       variance[1] / unit ^ 2 BETWEEN 1e-4 AND 1 AS is_at_resolution
FROM (SELECT unit, covariance, hmm_fit(ARRAY[unit * greatest(0, 500 * sin(t / 20.0)), cos(t * t)], 2, jsonb_build_object('covariance', covariance) ORDER BY t) AS model
      FROM (VALUES (1, 'diagonal'), (1e-6, 'diagonal'), (1, 'full')) v (unit, covariance), generate_series(1, 1000) t GROUP BY 1, 2) fitted,
     hmm_states(model)
ORDER BY unit, covariance, state;
-- So they are if they are few but last. Unchanged prices, which are as many, get no state.
SELECT is_lasting, bool_or(is_floored) AS is_floored
FROM (SELECT is_lasting, hmm_fit(CASE WHEN CASE WHEN is_lasting THEN t / 20 ELSE t END % 7 = 0 THEN 0
                                      ELSE pg_temp.normal() * (1 + t / 350 % 2) END, 2 ORDER BY t) AS model
      FROM unnest('{f,t}'::bool[]) is_lasting, generate_series(1, 1400) t GROUP BY 1) fitted, hmm_states(model)
GROUP BY 1 ORDER BY 1;
-- The floor is only that of the repeated values, so a narrow state keeps its variance. Rare spikes stay apart.
SELECT variance[1] < 1e-6 AS is_narrow, is_floored
FROM hmm_states((SELECT hmm_fit(CASE WHEN t % 200 < 80 THEN 0 WHEN t % 200 < 100 THEN 250 + 1e-3 * sin(t) ELSE 900 + 400 * sin(t) END, 3 ORDER BY t)
                 FROM generate_series(1, 600) t));
SELECT round(mean[1]) AS mean FROM hmm_states((SELECT hmm_fit(100.0 * (t % 500 = 250)::int, 2 ORDER BY t) FROM generate_series(1, 2000) t));
RESET client_min_messages;

-- A NOTICE counts the models that have a floored state, and its hint helps.
SELECT id, array_agg(is_floored ORDER BY state) AS is_floored
FROM (SELECT id, hmm_baum_welch_batch(ARRAY(SELECT greatest(-id, sin(t / 9.0)) FROM generate_series(1, 200) t), 2) OVER () AS model
      FROM unnest('{0,0.1,2}'::float8[]) id) fitted, hmm_states(model)
GROUP BY id ORDER BY id;
SELECT pg_temp.least_variance(hmm_baum_welch('{1,1,1,1,5,5,5,5}'::float8[], hmm_gaussian('{1,0}', '{{0.5,0.5},{0,1}}', '{0,6}', '{1,1}')))::numeric(5, 5);
SELECT pg_temp.least_variance(hmm_baum_welch('{3,3,3,3}'::float8[], 1))::numeric(5, 5);
SELECT variance, is_floored FROM hmm_states((SELECT hmm_baum_welch('{{1,0},{1,10},{1,20},{1,10}}'::float8[], 1, '{"min_variance": [0.5, 2]}')));
SELECT pg_temp.least_variance(hmm_baum_welch('{1,1,1,1,5,5,5,5}'::float8[], 2, '{"min_variance": 0.25}'));
SELECT (hmm_parameters(hmm_baum_welch('{{1,1},{2,2},{3,3}}'::float8[], 1, '{"covariance": "full", "min_variance": 0.5}')))
       .covariances::numeric(5, 3)[];

-- The groups share an alphabet, in the order given.
SELECT symbols, emission::numeric(3, 2)[]
FROM (SELECT hmm_baum_welch(obs, 1, '{"symbols": ["c", "a", 1.50, true]}') AS model
      FROM (VALUES (ARRAY['a', 'a', 'c', 'true']), (ARRAY['1.5'])) v (obs) GROUP BY obs) fitted, hmm_parameters(model)
ORDER BY emission;

-- The calm state has the higher mean. The log-likelihood is that under the model's own start.
SELECT options, means::numeric(2, 0)[], start::numeric(2, 1)[], abs(hmm_forward(obs, model) - log_likelihood) < 1e-9 AS is_scored
FROM (SELECT array_agg(CASE WHEN t / 25 % 4 = 0 THEN 10 + sin(t) ELSE 3 * sin(t) END ORDER BY t) AS obs
      FROM generate_series(0, 799) t) series,
     unnest('{"{}", "{\"order_by\": \"variance\"}", "{\"start\": \"fitted\"}"}'::jsonb[]) options,
     LATERAL (SELECT hmm_baum_welch(own, 2, options) AS model FROM (SELECT obs AS own) one) fitted, hmm_parameters(model);
SELECT used_the_expected_device();

\set VERBOSITY terse
SELECT hmm_baum_welch('{a,z}'::text[], 1, '{"symbols": ["a", "b"]}');
SELECT hmm_baum_welch('{a}'::text[], 1, '{"symbols": ["a", "a"]}');
SELECT hmm_baum_welch('{a}'::text[], 1, '{"symbols": "a"}');
SELECT hmm_baum_welch('{a}'::text[], 1, '{"symbols": ["a", null]}');
SELECT hmm_baum_welch('{a}'::text[], 1, '{"min_variance": 1}');
SELECT hmm_baum_welch('{1}'::float8[], 1, '{"min_variance": -1}');
SELECT hmm_baum_welch('{1}'::float8[], 1, '{"min_variance": [1, 2]}');
SELECT hmm_baum_welch('{1}'::float8[], 1, '{"start": "stationary", "fixed": "start"}');
SELECT hmm_baum_welch('{1}'::float8[], 1, '{"order_by": "size"}');
