-- What a model expected of each row.
\pset format unaligned
\pset null NULL
CREATE FUNCTION pg_temp.forecasts(obs anyarray, model hmm_model) RETURNS TABLE (mean numeric[], variance numeric[], cdf numeric[])
LANGUAGE sql AS $$
    SELECT (f).mean::numeric(20, 4)[], (f).variance::numeric(20, 4)[], (f).cdf::numeric(10, 9)[]
    FROM (SELECT hmm_step_forecast(x, model) OVER (ORDER BY t) AS f FROM unnest(obs) WITH ORDINALITY u (x, t)) steps
$$;

-- The first row is forecast from the start, and the others from the state before. A missing row has no cdf.
SELECT * FROM pg_temp.forecasts('{0,NULL,101}'::float8[], hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}', '{0,100}', '{1,1}'));
-- A count gets the middle of its step. An impossible row is still forecast, but nothing after it.
SELECT * FROM pg_temp.forecasts('{0,1,0}'::int[], hmm_poisson('{1}', '{{1}}', '{0}'));
-- An autoregression needs its earlier values, but not the row's own.
SELECT * FROM pg_temp.forecasts('{4,3,NULL,1,0.5}'::float8[], hmm_autoregressive('{1}', '{{1}}', '{1}', '{0.5}', '{4}'));
-- Extreme parameters need other formulas. The expected values are those of SciPy.
SELECT (f).variance, abs((f).cdf[1] - cdf) < 1e-10 AS is_right
FROM (VALUES (1001000, '[{"family": "poisson", "rate": [1e6]}]', 0.8413447259130203),
             (1, '[{"family": "student_t", "location": [0], "scale": [1], "degrees": [1]}]', 0.75),
             (2, '[{"family": "student_t", "location": [0], "scale": [1], "degrees": [1e9]}]', 0.9772498679168434),
             (999000, '[{"family": "gamma", "mean": [1e6], "variance": [1e6]}]', 0.15865521357430365)) v (x, given, cdf),
     LATERAL (SELECT hmm_step_forecast(x, hmm_columns('{1}', '{{1}}', given::jsonb)) OVER () AS f) step;

-- Angles are averaged on the circle, and have no cdf.
SELECT (f).mean::numeric(3, 2)[], (f).variance::numeric(3, 2)[], (f).cdf
FROM (SELECT hmm_step_forecast('{0,0}'::float8[], hmm_columns('{0.5,0.5}', '{{1,0},{0,1}}', '[
          {"family": "von_mises", "mean": [3, -2.9], "concentration": [1e9, 1e9]},
          {"family": "gamma", "mean": [2, 2], "variance": [1, 1], "zero": [0.5, 0.5]}]')) OVER () AS f) step;

-- Each partition has its own model, or none. Under the right model, each tenth of the cdf has a tenth of the rows.
CREATE TEMP TABLE readings AS
SELECT sensor, t, x, CASE WHEN sensor > 0 THEN model END AS model
FROM generate_series(0, 9) sensor, hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}', ARRAY[0, 3 * 10 ^ sensor], ARRAY[1, 100 ^ sensor]) model,
     hmm_sample(model, 1000, sensor), unnest(numbers) WITH ORDINALITY u (x, t);
SELECT width_bucket((f).cdf[1], 0, 1, 10) AS tenth, count(*) BETWEEN 800 AND 1000 AS is_uniform
FROM (SELECT hmm_step_forecast(x, model) OVER (PARTITION BY sensor ORDER BY t) AS f FROM readings) steps GROUP BY 1 ORDER BY 1;
SELECT used_the_expected_device();

SELECT hmm_step_forecast(1, hmm_categorical('{1}', '{{1}}', '{{1}}')) OVER ();
