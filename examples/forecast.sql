-- Forecasts a daily series with an autoregression whose coefficients depend on a hidden regime.
-- scripts/with-server psql -f examples/forecast.sql
\set ON_ERROR_STOP on
\ir data/load.sql

CREATE VIEW past AS SELECT * FROM weather WHERE day < '2015-07-05';

CREATE TABLE weather_model AS
SELECT hmm_fit(temp_max, 2, '{"emission": "autoregressive", "lags": 2}' ORDER BY day) AS model FROM past;

-- hmm_advance moves the model past the last day.
CREATE TABLE forecast AS
SELECT '2015-07-04'::date + step AS day, mean[1] AS expected, sqrt(variance[1]) AS deviation
FROM weather_model, hmm_forecast(hmm_advance(ARRAY(SELECT temp_max FROM past ORDER BY day), model), 28);

SELECT day, expected::numeric(3, 1), deviation::numeric(3, 1), temp_max AS observed
FROM forecast JOIN weather USING (day) ORDER BY day LIMIT 7;
