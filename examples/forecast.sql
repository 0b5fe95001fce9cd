-- Forecasts a daily series with an autoregression whose coefficients depend on a hidden regime.
-- scripts/with-server psql -f examples/forecast.sql
\set ON_ERROR_STOP on
\ir data/load.sql

CREATE VIEW past AS SELECT array_agg(temp_max ORDER BY day) AS obs FROM weather WHERE day < '2015-07-05';

CREATE TABLE weather_model AS
SELECT hmm_baum_welch(obs, 2, '{"emission": "autoregressive", "lags": 2}') AS model FROM past;

-- A trained model starts at the first day. hmm_advance moves it past the last one.
CREATE TABLE forecast AS
SELECT '2015-07-04'::date + step AS day, mean[1] AS expected, sqrt(variance[1]) AS deviation
FROM past, weather_model, hmm_forecast(hmm_advance(obs, model), 28);

SELECT day, expected::numeric(3, 1), deviation::numeric(3, 1), temp_max AS observed
FROM forecast JOIN weather USING (day) ORDER BY day LIMIT 7;
