CREATE TYPE hdbscan_label AS (cluster_id int, strength float8, outlier_score float8);
COMMENT ON TYPE hdbscan_label IS 'a row''s HDBSCAN cluster, NULL for noise, how firmly it belongs there, and how much of an outlier it is (GLOSH), both from 0 to 1';

CREATE FUNCTION gpu_hdbscan(
    geom geometry, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, single_cluster bool DEFAULT false)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(geometry, int, int, text, float8, bool)
IS 'the row''s HDBSCAN cluster among points of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan(
    geog geography, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, single_cluster bool DEFAULT false)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(geography, int, int, text, float8, bool)
IS 'the row''s HDBSCAN cluster among points on the Earth of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan(
    vec anyelement, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, metric text DEFAULT 'euclidean', single_cluster bool DEFAULT false)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(anyelement, int, int, text, float8, text, bool)
IS 'the row''s HDBSCAN cluster among numbers or vectors of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan_detail(
    geom geometry, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, single_cluster bool DEFAULT false)
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(geometry, int, int, text, float8, bool)
IS 'as gpu_hdbscan, with how firmly the row belongs to its cluster and its outlier score';

CREATE FUNCTION gpu_hdbscan_detail(
    geog geography, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, single_cluster bool DEFAULT false)
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(geography, int, int, text, float8, bool)
IS 'as gpu_hdbscan, with how firmly the row belongs to its cluster and its outlier score';

CREATE FUNCTION gpu_hdbscan_detail(
    vec anyelement, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, metric text DEFAULT 'euclidean', single_cluster bool DEFAULT false)
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(anyelement, int, int, text, float8, text, bool)
IS 'as gpu_hdbscan, with how firmly the row belongs to its cluster and its outlier score';

