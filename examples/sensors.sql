-- Trains a model for each sensor, and then finds the readings that their own sensor's model did not expect.
-- scripts/with-server psql -f examples/sensors.sql
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE;
RESET client_min_messages;

-- These readings are simulated. Each machine is idle or busy, and has its own level when it is busy.
CREATE TABLE readings AS
SELECT sensor, minute::int, watts
FROM generate_series(1, 40) AS sensor,
     hmm_sample(hmm_gaussian('{0.5, 0.5}', '{{0.95, 0.05}, {0.1, 0.9}}', ARRAY[20, 100 + 10 * sensor], '{4, 25}'), 500, sensor),
     unnest(numbers) WITH ORDINALITY AS steps (watts, minute);
-- Three readings go wrong. Each would be normal for some other sensor. One sensor has only just been installed.
UPDATE readings SET watts = 300 WHERE (sensor, minute) IN ((3, 420), (11, 455), (38, 490));
INSERT INTO readings VALUES (41, 400, 21.5);

-- The first 400 minutes train all models side by side. The new sensor gets NULL, and a NOTICE counts it.
CREATE TABLE sensor_models AS
SELECT sensor, hmm_baum_welch_batch(obs, 2) OVER () AS model
FROM (SELECT sensor, array_agg(watts ORDER BY minute) AS obs FROM readings WHERE minute <= 400 GROUP BY sensor) AS series;

CREATE TABLE scores AS
SELECT sensor, minute, watts, hmm_step_log_prob(watts, model) OVER (PARTITION BY sensor ORDER BY minute) AS log_prob
FROM readings JOIN sensor_models USING (sensor);

-- A density depends on the sensor's units, so each sensor gets its own limit, from its worst score in training.
CREATE VIEW anomalies AS
SELECT sensor, minute, watts, log_prob
FROM (SELECT *, min(log_prob) FILTER (WHERE minute <= 400) OVER (PARTITION BY sensor) AS worst_seen FROM scores) AS compared
WHERE log_prob < worst_seen - 10;

SELECT sensor, minute, watts, round(log_prob) AS log_prob FROM anomalies ORDER BY sensor, minute;
