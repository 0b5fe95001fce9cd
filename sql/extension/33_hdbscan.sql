CREATE TYPE hdbscan_label AS (cluster_id int, strength float8);
COMMENT ON TYPE hdbscan_label IS 'a row''s HDBSCAN cluster, NULL for noise, and how firmly it belongs there, from 0 to 1';

CREATE FUNCTION gpu_hdbscan(
    geom geometry, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(geometry, int, int, text, float8)
IS 'the row''s HDBSCAN cluster among points of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan(
    geog geography, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(geography, int, int, text, float8)
IS 'the row''s HDBSCAN cluster among points on the Earth of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan(
    vec anyelement, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, metric text DEFAULT 'euclidean')
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(anyelement, int, int, text, float8, text)
IS 'the row''s HDBSCAN cluster among numbers or vectors of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan_detail(
    geom geometry, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(geometry, int, int, text, float8)
IS 'as gpu_hdbscan, and how firmly the row belongs to its cluster';

CREATE FUNCTION gpu_hdbscan_detail(
    geog geography, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(geography, int, int, text, float8)
IS 'as gpu_hdbscan, and how firmly the row belongs to its cluster';

CREATE FUNCTION gpu_hdbscan_detail(
    vec anyelement, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, metric text DEFAULT 'euclidean')
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(anyelement, int, int, text, float8, text)
IS 'as gpu_hdbscan, and how firmly the row belongs to its cluster';

