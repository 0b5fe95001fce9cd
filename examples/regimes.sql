-- Learns regimes from a daily series with no labels, then gives each day its regime.
-- scripts/with-server psql -f examples/regimes.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- Each day is a step of two numbers. States come out ordered by their means, so 1 is the coldest.
CREATE TABLE weather_model AS
SELECT hmm_fit(ARRAY[temp_max, temp_min], 3, '{"covariance": "full"}' ORDER BY day) AS model FROM weather;

CREATE TABLE regimes AS
SELECT weather.*, hmm_state(ARRAY[temp_max, temp_min], model) OVER (ORDER BY day) AS regime
FROM weather, weather_model;

SELECT regime, count(*) AS days,
       round(avg(temp_max)::numeric, 1) AS temp_max, round(avg(temp_min)::numeric, 1) AS temp_min,
       round(avg(precipitation)::numeric, 1) AS precipitation
FROM regimes GROUP BY regime ORDER BY regime;

-- The warm spells of two months or more.
SELECT days[first_step] AS first_day, days[last_step] AS last_day
FROM (SELECT array_agg(day ORDER BY day) AS days, array_agg(regime ORDER BY day) AS path FROM regimes) AS series,
     hmm_segments(path)
WHERE state = 3 AND last_step - first_step >= 60
ORDER BY first_step;
