-- st_gpu_cocluster_win and gpu_cocluster.
CREATE SCHEMA windows;
SET search_path = windows, public;
CREATE TABLE shapes (n int, is_b bool, geom geometry);
INSERT INTO shapes VALUES
    (1, true, ST_MakeEnvelope(8, 0, 9, 1)), (2, false, ST_MakeEnvelope(0, 0, 4, 2)),
    (3, true, ST_MakeEnvelope(0, 0, 2, 2)), (4, false, NULL), (5, false, ST_MakeEnvelope(4, 0, 6, 2)),
    (6, true, ST_MakeEnvelope(3.9, 0, 6, 2)), (7, true, 'POLYGON EMPTY'), (8, true, ST_MakeEnvelope(8, 0, 9, 1));

-- Ids follow the window's order, and the frame is ignored
SELECT n, st_gpu_cocluster_win(geom, is_b) OVER (ORDER BY n) AS ascending,
       st_gpu_cocluster_win(geom, is_b) OVER (ORDER BY n DESC ROWS CURRENT ROW) AS descending,
       st_gpu_cocluster_win(geom, is_b, 0) OVER (ORDER BY n) AS any_overlap,
       st_gpu_cocluster_win(ST_Translate(geom, 1e6, 1e6), NOT is_b) OVER (ORDER BY n) AS computed
FROM shapes ORDER BY n;

-- Each partition has its own threshold and SRID
SELECT min_overlap, array_agg(cluster ORDER BY n) FROM (
    SELECT min_overlap, n,
           st_gpu_cocluster_win(ST_SetSRID(geom, srid), is_b, min_overlap) OVER (PARTITION BY srid ORDER BY n) AS cluster
    FROM shapes, (VALUES (0.0, 3857), (0.5, 4326)) v (min_overlap, srid)) labelled
GROUP BY 1 ORDER BY 1;

-- Repairs, with one NOTICE for the first partition and one for the rest
CREATE VIEW ties AS SELECT part, n, n = 2 AS is_b, 'POLYGON((0 0,2 2,2 0,0 2,0 0))'::geometry AS geom
FROM generate_series(1, 2) part, generate_series(1, 2) n;
SELECT part, n, st_gpu_cocluster_win(geom, is_b) OVER w AS repaired,
       st_gpu_cocluster_win(geom, is_b, 0.3, 'skip') OVER w AS skipped
FROM ties WINDOW w AS (PARTITION BY part ORDER BY n);
SELECT st_gpu_cocluster_win(geom, is_b, 0.3, 'error') OVER (ORDER BY n) FROM ties;

-- Errors
SELECT st_gpu_cocluster_win(geom, CASE WHEN n <> 3 THEN is_b END) OVER (ORDER BY n) FROM shapes;
SELECT st_gpu_cocluster_win(geom, is_b, n / 10.0) OVER (ORDER BY n) FROM shapes;
SELECT st_gpu_cocluster_win(geom, is_b, 0.3, CASE WHEN n < 5 THEN 'skip' ELSE 'error' END) OVER (ORDER BY n) FROM shapes;
SELECT st_gpu_cocluster_win(geom, is_b, NULL) OVER (ORDER BY n) FROM shapes;
SELECT st_gpu_cocluster_win(ST_SetSRID(geom, CASE n WHEN 6 THEN 4326 ELSE 0 END), is_b) OVER (ORDER BY n) FROM shapes;
SELECT st_gpu_cocluster_win(ST_SetSRID(geom, CASE WHEN is_b THEN 4326 ELSE 0 END), is_b) OVER (ORDER BY n) FROM shapes;
SELECT st_gpu_cocluster_win(ST_Boundary(geom), is_b) OVER (ORDER BY n) FROM shapes;

-- The two sides' ids are apart: a 1 is not b 1
SELECT n, a, b, gpu_cocluster(a, b) OVER (ORDER BY n)
FROM (VALUES (1, 1, 2), (2, 2, 1), (3, NULL, NULL), (4, 3, NULL), (5, NULL, 3), (6, -9223372036854775807, 2),
             (7, 2, NULL), (8, NULL, 3), (9, 5, 5), (10, 5, 1)) v (n, a, b);

-- A long chain, out of order, cut in one place
SELECT cluster, count(*) FROM (
    SELECT gpu_cocluster(i / 2, (i + 1) / 2) OVER (ORDER BY i * 7919::bigint % 100003) AS cluster
    FROM generate_series(0, 100000) i WHERE i <> 30000) labelled
GROUP BY 1 ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA windows CASCADE;
SELECT used_the_expected_device();
