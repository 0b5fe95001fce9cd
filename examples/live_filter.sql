-- Keeps the current regime of a series up to date as rows arrive, without reading the earlier rows again.
-- scripts/with-server psql -f examples/live_filter.sql
\set ON_ERROR_STOP on
\ir data/load.sql

CREATE TABLE trained AS
SELECT hmm_fit(temp_max, 3 ORDER BY day) AS model FROM weather WHERE day < '2015-01-01';

-- Each station has one row here. Its model has seen all of the station's days up to last_day.
CREATE TABLE filters (station text PRIMARY KEY, last_day date NOT NULL, model hmm_model NOT NULL);
INSERT INTO filters SELECT 'Seattle', '2014-12-31', model FROM trained;

CREATE TABLE arrivals (station text REFERENCES filters, day date, temp_max float8, PRIMARY KEY (station, day));

-- A day that has no row becomes NULL, so that the model still takes one step for each day. A row that arrives after
-- a later day of its station is never seen. If two calls meet, the second leaves the station to the first.
CREATE PROCEDURE catch_up() BEGIN ATOMIC
    UPDATE filters SET model = hmm_advance(obs, model), last_day = news.last_day
    FROM (SELECT station, filters.last_day AS seen_day, max(days.day)::date AS last_day, array_agg(temp_max ORDER BY days.day) AS obs
          FROM filters,
               LATERAL (SELECT max(day) FROM arrivals WHERE station = filters.station) AS newest (day),
               LATERAL (SELECT filters.last_day + n FROM generate_series(1, newest.day - filters.last_day) AS n) AS days (day),
               LATERAL (SELECT (SELECT temp_max FROM arrivals WHERE station = filters.station AND day = days.day)) AS reading (temp_max)
          GROUP BY station) AS news
    WHERE filters.station = news.station AND filters.last_day = news.seen_day;
END;

CREATE VIEW tomorrow AS
SELECT station, last_day + 1 AS day, state_probs::numeric(3, 2)[] AS cold_mild_warm, mean[1]::numeric(3, 1) AS temp_max
FROM filters, hmm_forecast(model, 1);

INSERT INTO arrivals SELECT 'Seattle', day, temp_max FROM weather WHERE day BETWEEN '2015-01-01' AND '2015-04-15';
CALL catch_up();
TABLE tomorrow;

-- The station was silent for the rest of April.
INSERT INTO arrivals SELECT 'Seattle', day, temp_max FROM weather WHERE day BETWEEN '2015-05-01' AND '2015-05-09';
CALL catch_up();
TABLE tomorrow;
