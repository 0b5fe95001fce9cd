-- Assigns new rows to the clusters of an earlier run, and leaves those clusters as they are.
-- scripts/with-server psql -f examples/assign_new_rows.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- The earlier run keeps its core rows. They are all that is needed to assign a row later.
CREATE TABLE core_cases AS
SELECT id, geom, (label).cluster_id
FROM (SELECT *, gpu_dbscan_detail(geom, eps => 6, minpoints => 5) OVER (ORDER BY id) AS label
      FROM cases WHERE day < '1972-01-01') AS labelled
WHERE (label).is_core;

-- A new row joins the cluster of its nearest core row within the same eps. Without one, it is noise.
CREATE VIEW new_cases AS SELECT * FROM cases WHERE day >= '1972-01-01';

CREATE TABLE assigned_cases AS
SELECT new_cases.id, core_cases.cluster_id
FROM new_cases
LEFT JOIN gpu_knn('new_cases', 'core_cases', max_distance => 6, a_id => 'id', b_id => 'id') ON a_id = new_cases.id
LEFT JOIN core_cases ON core_cases.id = b_id;

SELECT cluster_id, count(*) AS new_cases FROM assigned_cases GROUP BY cluster_id ORDER BY cluster_id;
