-- Turns raw GPS traces into stays, trips, and a table of origins and destinations. The traces are simulated.
-- scripts/with-server psql -f examples/stays_and_trips.sql
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE;

-- Five people go from home to work, and home by way of a shop. A fix comes every 30 s, with noise of some metres.
CREATE TABLE plans AS
SELECT person, step, lon, lat, timestamptz '2025-03-03 07:00 UTC' + (minute + 3 * person) * interval '1 minute' AS ts
FROM generate_series(1, 5) AS person,
     LATERAL (VALUES (1, 0, 24.90, 60.20 + 0.01 * person), (2, 60, 24.90, 60.20 + 0.01 * person),
                     (3, 85, 24.95, 60.17), (4, 560, 24.95, 60.17), (5, 575, 24.92, 60.19), (6, 595, 24.92, 60.19),
                     (7, 615, 24.90, 60.20 + 0.01 * person), (8, 720, 24.90, 60.20 + 0.01 * person)) AS plan (step, minute, lon, lat);
SELECT setseed(0) AS seeded \gset
CREATE TABLE traces AS
SELECT a.person, at AS ts, ST_Point(a.lon + share * (b.lon - a.lon) + (random() - random()) / 3000,
                                    a.lat + share * (b.lat - a.lat) + (random() - random()) / 6000, 4326)::geography AS geog
FROM plans a JOIN plans b ON (b.person, b.step) = (a.person, a.step + 1),
     generate_series(a.ts, b.ts - interval '30 s', interval '30 s') AS at,
     CAST(extract(epoch FROM at - a.ts) / extract(epoch FROM b.ts - a.ts) AS float8) AS share;

-- A fix weighs the seconds until the next one, up to 15 minutes. So a cluster is 300 s within 50 m, however often
-- the receiver reports.
CREATE TABLE clustered_fixes AS
SELECT *, gpu_dbscan(geog, 50, 300, weight => seconds, ts => ts, eps_time => '5 min') OVER (PARTITION BY person ORDER BY ts) AS cluster
FROM (SELECT *, least(extract(epoch FROM lead(ts, 1, ts) OVER (PARTITION BY person ORDER BY ts) - ts), 900) AS seconds
      FROM traces) AS weighted;

-- Clusters can overlap in time, as when someone steps out and returns. So a stay is a run of fixes of one cluster,
-- which ends where another cluster begins.
CREATE TABLE stays AS
SELECT person, min(ts) AS arrived_at, max(ts + seconds * interval '1 s') AS left_at, ST_Centroid(ST_Collect(geog::geometry)::geography) AS geog
FROM (SELECT *, count(*) FILTER (WHERE is_first) OVER (PARTITION BY person ORDER BY ts) AS run
      FROM (SELECT *, cluster IS DISTINCT FROM lag(cluster) OVER (PARTITION BY person ORDER BY ts) AS is_first
            FROM clustered_fixes WHERE cluster IS NOT NULL) AS marked) AS numbered
GROUP BY person, run
HAVING sum(seconds) >= 300;

-- Stays within 100 m of each other are at one place. A trip leads from each stay to the next.
CREATE TABLE trips AS
SELECT * FROM (
    SELECT person, left_at AS started_at, lead(arrived_at) OVER day AS ended_at, place AS origin, lead(place) OVER day AS destination
    FROM (SELECT *, gpu_dbscan(geog, 100, 1) OVER (ORDER BY person, arrived_at) AS place FROM stays) AS placed
    WINDOW day AS (PARTITION BY person ORDER BY arrived_at)) AS pairs
WHERE ended_at IS NOT NULL;

CREATE TABLE flows AS
SELECT origin, destination, count(*) AS trips, avg(ended_at - started_at) AS duration FROM trips GROUP BY origin, destination;
SELECT * FROM flows ORDER BY trips DESC, origin, destination LIMIT 5;
