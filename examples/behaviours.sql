-- Finds behaviours in GPS tracks, from the length of each step and the angle by which it turns.
-- scripts/with-server psql -f examples/behaviours.sql
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE;
RESET client_min_messages;

-- These hourly fixes are simulated. An animal forages in short steps that often turn back, or travels straight on.
CREATE TABLE simulated AS
SELECT animal, '2025-06-01 00:00Z'::timestamptz + n * interval '1 hour' AS ts, path[n] AS behaviour, numbers[n][1] AS metres,
       sum(numbers[n][2]) OVER (PARTITION BY animal ORDER BY n) AS heading
FROM hmm_columns('{0.5, 0.5}', '{{0.95, 0.05}, {0.1, 0.9}}', '[
         {"family": "gamma", "mean": [90, 600], "variance": [6000, 90000], "zero": [0.05, 0]},
         {"family": "von_mises", "mean": [3.14, 0], "concentration": [0.5, 6]}]') AS truth,
     generate_series(1, 3) AS animal, hmm_sample(truth, 400, animal), generate_series(1, 400) AS n;
CREATE TABLE fixes AS
SELECT animal, ts, ST_Transform(ST_Point(470000 + 12000 * animal + sum(metres * sin(heading)) OVER track,
                                         6800000 + sum(metres * cos(heading)) OVER track, 32633), 4326) AS geom
FROM simulated WINDOW track AS (PARTITION BY animal ORDER BY ts);
-- A collar sometimes gets no fix.
DELETE FROM fixes WHERE extract(epoch FROM ts) / 3600 % 53 = 0;

-- Steps must be equally long in time, so an hour without a fix gets a row of NULLs. A step of length 0 has no heading,
-- and so no angle. The angle needs no wrapping: 2 pi more or less is the same.
CREATE TABLE steps AS
SELECT animal, ts, metres, lag(heading) OVER (PARTITION BY animal ORDER BY ts) - heading AS angle, geom
FROM (SELECT animal, ts, ST_Distance(before::geography, geom::geography) AS metres,
             ST_Azimuth(before::geography, geom::geography) AS heading, ST_MakeLine(before, geom) AS geom
      FROM (SELECT animal, ts, geom, lag(geom) OVER (PARTITION BY animal ORDER BY ts) AS before
            FROM (SELECT animal, generate_series(min(ts), max(ts), '1 hour') AS ts FROM fixes GROUP BY animal) AS hours
            LEFT JOIN fixes USING (animal, ts)) AS pairs) AS moves;

-- The animals share one model, and each track is a sequence. States are ordered by their mean step.
CREATE TABLE movement_model AS
SELECT hmm_baum_welch(track, 2, '{"emission": ["gamma", "von_mises"]}' ORDER BY animal) AS model
FROM (SELECT animal, array_agg(ARRAY[metres, angle] ORDER BY ts) AS track FROM steps GROUP BY animal) AS tracks;

SELECT state, share::numeric(2, 2), round(duration) AS hours, round(mean[1]) AS metres, round(degrees(mean[2])) AS turn
FROM movement_model, hmm_states(model);

CREATE TABLE behaviours AS
SELECT animal, ts, hmm_state(ARRAY[metres, angle], model) OVER (PARTITION BY animal ORDER BY ts) AS behaviour, geom
FROM steps, movement_model;
