-- Training on rows that are single steps, describing states, and the start of a model of one sequence.
\pset format unaligned
\pset null NULL
CREATE TEMP TABLE steps AS
SELECT t % 2 AS sensor, t, CASE WHEN t % 37 > 1 THEN 6 * (t / 40 % 2) + sin(t * t) END AS x, cos(t) AS y, t / 40 % 2 + t % 3 AS n
FROM generate_series(0, 399) t;
SELECT hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.1,0.9}}', '{0,4}', '{1,1}') AS normal \gset
CREATE DOMAIN pg_temp.pair AS real[];

-- hmm_fit is hmm_baum_welch on the array of the rows. The first rows are NULL.
SELECT hmm_fit(x, 2 ORDER BY t) = (SELECT hmm_baum_welch(obs, 2) FROM (SELECT array_agg(x ORDER BY t) AS obs FROM steps) a) AS numbers,
       hmm_fit(x::numeric, :'normal'::hmm_model ORDER BY t)
       = (SELECT hmm_baum_welch(obs, :'normal'::hmm_model) FROM (SELECT array_agg(x::numeric ORDER BY t) AS obs FROM steps) a) AS from_init,
       hmm_fit(CASE WHEN x > 3 THEN 'high' WHEN x < 3 THEN 'low' END, 2 ORDER BY t)
       = (SELECT hmm_baum_welch(obs, 2) FROM (SELECT array_agg(CASE WHEN x > 3 THEN 'high' WHEN x < 3 THEN 'low' END ORDER BY t) AS obs FROM steps) a) AS symbols,
       hmm_fit(n, 1, '{"emission": "poisson"}' ORDER BY t)
       = (SELECT hmm_baum_welch(obs, 1, '{"emission": "poisson"}') FROM (SELECT array_agg(n ORDER BY t) AS obs FROM steps) a) AS counts,
       hmm_fit(CASE WHEN t > 2 THEN ARRAY[x, y] END::pg_temp.pair, 2 ORDER BY t)
       = (SELECT hmm_baum_welch(obs, 2)
          FROM (SELECT array_agg(CASE WHEN t > 2 THEN ARRAY[x, y] ELSE '{NULL,NULL}' END::real[] ORDER BY t) AS obs FROM steps) a) AS arrays
FROM steps;
SELECT used_the_expected_device();

SELECT sensor, state, name, share::numeric(2, 1), round(duration) AS duration, mean::numeric(2, 0)[], is_floored
FROM (SELECT sensor, hmm_fit(x, 2 ORDER BY t) AS model FROM steps GROUP BY sensor) fitted, hmm_states(model) ORDER BY sensor, state;
SELECT hmm_fit(x, 2) AS no_values, hmm_fit(y, 2) FILTER (WHERE false) AS no_rows FROM steps WHERE x IS NULL;
-- A growing frame trains again at each row.
SELECT (hmm_parameters(hmm_fit(x, 1) OVER (ORDER BY t))).emission::numeric(3, 2)[] FROM unnest('{b,a,b}'::text[]) WITH ORDINALITY u (x, t);

-- An empty array is a missing step, in the first row too.
SELECT hmm_fit(obs, 2 ORDER BY t) = hmm_fit(nullif(obs, '{}'), 2 ORDER BY t) AS is_missing
FROM (SELECT t, CASE WHEN t % 9 = 0 THEN '{}' ELSE ARRAY[x, y] END AS obs FROM steps) a;
SELECT hmm_step_log_prob(obs, :'normal') OVER (ORDER BY t) IS NULL AS is_missing FROM (VALUES (1, '{}'::float8[]), (2, '{3}')) v (t, obs);

-- A group that allows no model gets NULL, and the others get the model that they would get alone. The GPU may round it differently.
SELECT own, model IS NULL AS is_null,
       CASE current_setting('shoal.device') WHEN 'gpu' THEN abs(hmm_forward(obs, model) - hmm_forward(obs, alone)) < 1e-6
            ELSE model = alone END AS is_as_alone
FROM (SELECT least(t, 2) AS own, hmm_fit(y, 2 ORDER BY t) AS model FROM steps GROUP BY 1) fitted,
     (SELECT hmm_fit(y, 2 ORDER BY t) AS alone, array_agg(x ORDER BY t) AS obs FROM steps WHERE t > 1) single ORDER BY own;
SELECT n, hmm_baum_welch(obs, 2) IS NULL AS is_null FROM (VALUES (1, '{NULL,NULL}'::int[]), (2, '{1,2,1}')) v (n, obs) GROUP BY n ORDER BY n;
SELECT hmm_fit(x, 2) OVER (ORDER BY x) IS NULL AS is_null FROM unnest('{a,b}'::text[]) x;

-- A state that is left for good has no share, and one that is never left has no end. Symbols have no mean.
SELECT * FROM hmm_states(hmm_categorical('{1,0,0}', '{{0.5,0.125,0.375},{0,1,0},{0,0,1}}', '{{1},{1},{1}}', states => '{new,won,lost}'));

-- Columns in an ARRAY[...] are steps to hmm_baum_welch.
SELECT hmm_baum_welch(ARRAY[x, y]::real[], 1 ORDER BY t) IS NOT NULL AS is_trained FROM steps;

-- A model of one sequence starts in its stationary distribution, so a window may begin in any state.
SELECT options, start::numeric(2, 1)[], hmm_forward('{6}'::float8[], model) > -3 AS is_normal,
       round((hmm_bic(model, 400) + 2 * log_likelihood) / ln(400)) AS parameters
FROM (SELECT options, hmm_fit(x, 2, options ORDER BY t) AS model
      FROM steps, unnest(ARRAY['{}', '{"start": "fitted"}', '{"fixed": "start"}', '{"fixed": "transition"}']::jsonb[]) options
      GROUP BY options) fitted, hmm_parameters(model)
ORDER BY options::text COLLATE "C";
-- With many states the start stays uniform, which costs nothing and rules no state out.
SELECT (SELECT bool_and(abs(p * 300 - 1) < 1e-9) FROM unnest(start) p) AS is_uniform, model::jsonb -> 'fixed' AS fixed
FROM (SELECT hmm_baum_welch('{1,2,2,3}'::int[], 300, '{"restarts": 1, "tol": 1}') AS model) fitted, hmm_parameters(model);
-- Several sequences, an initial model and labels keep a fitted start. Empty rows are no sequences.
SELECT (hmm_parameters(model)).start::numeric(2, 1)[], model::jsonb -> 'fixed' AS fixed
FROM (WITH sequences AS (SELECT sensor, array_agg(x ORDER BY t) AS obs, array_agg(t / 40 % 2 ORDER BY t) AS labels FROM steps GROUP BY sensor)
      SELECT hmm_baum_welch(obs, 2) AS model FROM sequences
      UNION ALL SELECT hmm_baum_welch(obs, :'normal'::hmm_model, '{"fixed": "emission"}') FROM sequences WHERE sensor = 0
      UNION ALL SELECT hmm_fit_labeled(obs, labels) FROM sequences WHERE sensor = 0
      UNION ALL SELECT hmm_baum_welch(CASE sensor WHEN 0 THEN obs ELSE '{}' END, 2) FROM sequences) fitted;

-- After one break the chain must be able to return. With a and b for leaving each state, the chain's part of the
-- likelihood is b / (a + b) * (1 - a)^79 * a * (1 - b)^119. A search over a grid finds its maximum.
SELECT abs(transition[2][1] - a) < 1e-4 AND abs(transition[1][2] - b) < 1e-4 AS is_likeliest, iterations > 3 AS counts_screening
FROM (SELECT hmm_fit(CASE WHEN t <= 80 THEN 5 ELSE 1 END + 0.3 * sin(t * t), 2 ORDER BY t) AS model
      FROM generate_series(1, 200) t) fitted, hmm_parameters(model),
     (SELECT a, b FROM generate_series(0.0001, 0.01, 0.0001) a, generate_series(0.0001, 0.01, 0.0001) b
      ORDER BY ln((a * b / (a + b))::float8) + 79 * ln(1 - a::float8) + 119 * ln(1 - b::float8) DESC LIMIT 1) grid;

-- Many different amounts as symbols, and angles in degrees, are most likely mistakes.
SELECT hmm_fit(t % 13, 1) IS NOT NULL AS is_fitted FROM steps;
SELECT hmm_fit(t * interval '1 s', 1) IS NOT NULL AS is_fitted FROM steps;
SELECT hmm_fit(t::money, 1) IS NOT NULL AS is_fitted FROM steps;
SELECT hmm_fit((x, y), 1) IS NOT NULL AS is_fitted FROM steps;
SELECT hmm_fit(t % 12, 1) IS NOT NULL AND hmm_fit(t, 1, '{"emission": "categorical"}') IS NOT NULL
       AND hmm_fit(t::text, 1) IS NOT NULL AS are_fitted FROM steps;
SELECT hmm_fit(ARRAY[100 + y, t], 1, '{"emission": ["gaussian", "von_mises"]}' ORDER BY t) IS NOT NULL AS is_fitted FROM steps;
SELECT hmm_baum_welch_batch('{NULL,-90,10}'::float8[], 1, '{"emission": "von_mises"}') OVER () IS NOT NULL AS is_fitted;

\set VERBOSITY terse
SELECT hmm_fit(obs, 1) FROM (VALUES (NULL::float8[]), ('{1,2}'), ('{1,2,3}')) v (obs);
SELECT hmm_fit('{{1,2}}'::float8[], 1);
SELECT hmm_fit(ARRAY[n, t], 2) FROM steps;
SELECT hmm_fit(x, 2) FROM unnest('{1,NaN}'::float8[]) x;
SELECT hmm_fit(x, 1 + sensor) FROM steps;
SELECT hmm_fit(1.5, 2);
SELECT hmm_fit(x, 2) FROM unnest('{NaN}'::float8[]) x GROUP BY x;
