-- Labels today's rows with yesterday's HDBSCAN clusters, and leaves those clusters as they are.
-- scripts/with-server psql -f examples/label_new_rows.sql
\set ON_ERROR_STOP on
\ir data/load.sql

CREATE VIEW yesterday AS SELECT * FROM digits WHERE id % 5 > 0;
CREATE VIEW today AS SELECT * FROM digits WHERE id % 5 = 0;

-- A cluster's reach is the greatest distance at which one of its rows finds minpoints rows.
CREATE TABLE members AS
SELECT id, pixels, cluster_id, max(core_distance) OVER (PARTITION BY cluster_id) AS reach
FROM (SELECT *, gpu_hdbscan(pixels, min_cluster_size => 25, minpoints => 5, metric => 'cosine') OVER w AS cluster_id,
                gpu_kdistance(pixels, 5, 'cosine') OVER w AS core_distance
      FROM yesterday WINDOW w AS (ORDER BY id)) AS labelled
WHERE cluster_id IS NOT NULL;

-- A new row joins the cluster of its nearest member, if that is within the cluster's reach. Otherwise it is noise.
CREATE TABLE labelled_today AS
SELECT a_id AS id, CASE WHEN distance <= reach THEN cluster_id END AS cluster_id
FROM gpu_knn('today', 'members', metric => 'cosine', a_id => 'id', b_id => 'id', a_col => 'pixels', b_col => 'pixels')
JOIN members ON id = b_id;

SELECT cluster_id, count(*) AS new_images, mode() WITHIN GROUP (ORDER BY digit) AS usual_digit
FROM labelled_today JOIN today USING (id) GROUP BY cluster_id ORDER BY cluster_id;
