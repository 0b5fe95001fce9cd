-- PostGIS's types resolve because the server puts the schemas of required extensions on the search_path.
CREATE TYPE dbscan_label AS (cluster_id int, is_core bool);
COMMENT ON TYPE dbscan_label IS 'a row''s DBSCAN cluster, NULL for noise, and whether the row is core';

CREATE FUNCTION gpu_dbscan(
    geom geometry, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan(geometry, float8, int, float8, timestamptz, interval)
IS 'the row''s DBSCAN cluster among geometries within eps of each other; NULL for noise';

CREATE FUNCTION gpu_dbscan(
    geog geography, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan(geography, float8, int, float8, timestamptz, interval)
IS 'the row''s DBSCAN cluster among points within eps metres of each other; NULL for noise';

CREATE FUNCTION gpu_dbscan(
    vec anyelement, eps float8, minpoints int,
    metric text DEFAULT 'euclidean', weight float8 DEFAULT 1)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan(anyelement, float8, int, text, float8)
IS 'the row''s DBSCAN cluster among numbers or vectors within eps of each other; NULL for noise';

CREATE FUNCTION gpu_dbscan_detail(
    geom geometry, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS dbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_detail(geometry, float8, int, float8, timestamptz, interval)
IS 'as gpu_dbscan, and whether the row is core';

CREATE FUNCTION gpu_dbscan_detail(
    geog geography, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS dbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_detail(geography, float8, int, float8, timestamptz, interval)
IS 'as gpu_dbscan, and whether the row is core';

CREATE FUNCTION gpu_dbscan_detail(
    vec anyelement, eps float8, minpoints int,
    metric text DEFAULT 'euclidean', weight float8 DEFAULT 1)
RETURNS dbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_detail(anyelement, float8, int, text, float8)
IS 'as gpu_dbscan, and whether the row is core';

CREATE FUNCTION gpu_kdistance(geom geometry, k int)
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_kdistance(geometry, int)
IS 'distance to the k-th nearest point, itself included: the least eps at which the row is core';

CREATE FUNCTION gpu_kdistance(geog geography, k int)
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_kdistance(geography, int)
IS 'metres to the k-th nearest point, itself included: the least eps at which the row is core';

CREATE FUNCTION gpu_kdistance(vec anyelement, k int, metric text DEFAULT 'euclidean')
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_kdistance(anyelement, int, text)
IS 'distance to the k-th nearest vector, itself included: the least eps at which the row is core';

