-- Trains a model for each sensor, and then raises alarms for all of them under one threshold.
-- scripts/with-server psql -f examples/sensors.sql
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE;
RESET client_min_messages;

-- These readings are simulated. Each machine is idle or busy, and the larger ones draw more power and are noisier.
CREATE TABLE readings AS
SELECT sensor, minute::int, sensor * watts AS watts
FROM generate_series(1, 40) AS sensor,
     hmm_sample(hmm_gaussian('{0.5, 0.5}', '{{0.95, 0.05}, {0.1, 0.9}}', '{20, 100}', '{4, 25}'), 500, sensor),
     unnest(numbers) WITH ORDINALITY AS steps (watts, minute);
-- Three readings go wrong. Each would be normal for some other sensor. One sensor has only just been installed.
UPDATE readings SET watts = 200 WHERE (sensor, minute) IN ((1, 420), (30, 455), (38, 490));
INSERT INTO readings VALUES (41, 400, 21.5);

-- The first 400 minutes train all models side by side. The new sensor gets NULL, and a NOTICE counts it.
CREATE TABLE sensor_models AS
SELECT sensor, hmm_baum_welch_batch(obs, 2) OVER () AS model
FROM (SELECT sensor, array_agg(watts ORDER BY minute) AS obs FROM readings WHERE minute <= 400 GROUP BY sensor) AS series;

CREATE TABLE forecasts AS
SELECT sensor, minute, watts, hmm_step_forecast(watts, model) OVER (PARTITION BY sensor ORDER BY minute) AS forecast
FROM readings JOIN sensor_models USING (sensor);

-- A cdf is uniform whatever the sensor's level and noise. So about two in a million sound readings raise an alarm.
CREATE VIEW alarms AS
SELECT sensor, minute, watts, (forecast).mean[1] AS expected
FROM forecasts WHERE minute > 400 AND (forecast).cdf[1] NOT BETWEEN 1e-6 AND 1 - 1e-6;

SELECT sensor, minute, watts, round(expected) AS expected FROM alarms ORDER BY sensor, minute;
