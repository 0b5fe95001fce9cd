-- Matches GPS traces to streets, and reports on a fleet. The streets are real, and the traces simulated.
-- scripts/with-server psql -f examples/road_speeds.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- Each partition is one trace. The streets need no index and no topology.
CREATE TABLE matched_drives AS
SELECT car, ts, geom, (m).*
FROM (SELECT *, st_gpu_mapmatch(geom, ts, 'streets', road_id => 'osm_id') OVER (PARTITION BY car ORDER BY ts) AS m
      FROM drives) AS matched;

-- One row for each stay of a car on a street. A piece is a trip: it ends at a gap in the fixes.
CREATE TABLE visits AS SELECT car, piece, visit.* FROM matched_drives, unnest(visits) AS visit;

CREATE TABLE car_distances AS SELECT car, sum(driven) / 1000 AS km FROM matched_drives GROUP BY car;

CREATE TABLE road_speeds AS
SELECT edge_id AS osm_id, date_trunc('hour', entered_at) AS hour, count(DISTINCT car) AS cars, sum(seconds) AS seconds,
       3.6 * sum(length) / sum(seconds) AS km_per_hour
FROM visits, extract(epoch FROM left_at - entered_at) AS seconds
WHERE seconds > 0
GROUP BY 1, 2;

CREATE TABLE trip_lines AS
SELECT car, piece, min(entered_at) AS started_at, max(left_at) AS ended_at, ST_MakeLine(geom ORDER BY entered_at) AS geom
FROM visits GROUP BY car, piece;

-- The longest drives, and the streets with the most measurements.
SELECT car, round(km::numeric, 2) AS km FROM car_distances ORDER BY km DESC LIMIT 3;
SELECT osm_id, name, maxspeed, cars, round(km_per_hour) AS km_per_hour
FROM road_speeds JOIN streets USING (osm_id)
ORDER BY seconds DESC, osm_id LIMIT 8;
