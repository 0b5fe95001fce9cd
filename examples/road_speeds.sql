-- Matches GPS traces to streets, and finds the speed on each street. The streets are real, and the traces simulated.
-- scripts/with-server psql -f examples/road_speeds.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- Each partition is one trace. The streets need no index and no topology.
CREATE TABLE matched_drives AS
SELECT car, ts, geom, (m).*
FROM (SELECT *, st_gpu_mapmatch(geom, ts, 'streets', road_id => 'osm_id') OVER (PARTITION BY car ORDER BY ts) AS m
      FROM drives) AS matched;

-- A path leads from the car's previous matched fix. Fixes are 2 s apart, so each path is short, and is counted
-- for the road on which it ends.
CREATE TABLE road_speeds AS
SELECT edge_id AS osm_id, count(DISTINCT car) AS cars, sum(seconds) AS seconds,
       3.6 * sum(ST_Length(path::geography)) / sum(seconds) AS km_per_hour
FROM (SELECT *, extract(epoch FROM ts - lag(ts) OVER (PARTITION BY car ORDER BY ts)) AS seconds
      FROM matched_drives WHERE edge_id IS NOT NULL) AS moves
WHERE path IS NOT NULL AND seconds > 0
GROUP BY edge_id;

-- The roads with the most measurements.
SELECT osm_id, name, maxspeed, cars, round(km_per_hour) AS km_per_hour
FROM road_speeds JOIN streets USING (osm_id)
ORDER BY seconds DESC, osm_id LIMIT 8;
