-- Clusters a rolling window again and again, and lets each cluster keep its id for as long as it lasts.
-- scripts/with-server psql -f examples/stable_ids.sql
\set ON_ERROR_STOP on
\ir data/load.sql

CREATE TABLE history (run date, case_id int, stable_id int NOT NULL, PRIMARY KEY (run, case_id));
CREATE SEQUENCE stable_ids;

-- Each run numbers its clusters from 0, so those numbers say nothing about the run before. Shared rows do. A new
-- cluster takes an old one's id if each shares more rows with the other than with any else. So after a split the
-- larger part keeps the id, and after a merger the larger part gives it.
CREATE PROCEDURE cluster_window(today date, previous date) BEGIN ATOMIC
    WITH members AS (
        SELECT * FROM (SELECT id AS case_id, gpu_dbscan(geom, eps => 8, minpoints => 4) OVER (ORDER BY id) AS cluster_id
                       FROM cases WHERE day > today - interval '4 years' AND day <= today) AS labelled
        WHERE cluster_id IS NOT NULL
    ), shared AS (
        SELECT cluster_id, stable_id,
               rank() OVER (PARTITION BY cluster_id ORDER BY count(*) DESC, stable_id) AS for_new,
               rank() OVER (PARTITION BY stable_id ORDER BY count(*) DESC, cluster_id) AS for_old
        FROM members JOIN history USING (case_id) WHERE run = previous
        GROUP BY cluster_id, stable_id
    ), named AS (
        SELECT cluster_id, coalesce(stable_id, nextval('stable_ids')) AS stable_id
        FROM (SELECT DISTINCT cluster_id FROM members) AS clusters
        LEFT JOIN (SELECT * FROM shared WHERE for_new = 1 AND for_old = 1) AS heirs USING (cluster_id)
        ORDER BY cluster_id
    )
    INSERT INTO history SELECT today, case_id, stable_id FROM members JOIN named USING (cluster_id);
END;

-- This replays a run at the end of each year.
SELECT format('CALL cluster_window(%L, %L)', make_date(year, 12, 31), make_date(year - 1, 12, 31))
FROM generate_series(1964, 1975) AS year \gexec

SELECT stable_id, min(run) AS first_run, max(run) AS last_run, count(DISTINCT case_id) AS cases
FROM history GROUP BY stable_id ORDER BY stable_id;
