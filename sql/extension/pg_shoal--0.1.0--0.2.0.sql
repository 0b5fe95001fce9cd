\echo Use "ALTER EXTENSION pg_shoal UPDATE TO '0.2.0'" to load this file. \quit

DROP AGGREGATE shoal_spool(int, int[], bigint, text, geometry);
DROP AGGREGATE shoal_spool(int, int[], bigint, text, geography);
DROP AGGREGATE shoal_spool(int, int[], bigint, text, real[]);
DROP AGGREGATE shoal_spool(int, int[], bigint, text, float8[]);
DROP FUNCTION shoal_spool_row(bigint, int, int[], bigint, text, anyelement);

CREATE FUNCTION shoal_support(internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STRICT;
COMMENT ON FUNCTION shoal_support IS 'internal to pg_shoal';

ALTER FUNCTION st_gpu_cocluster(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_cocluster_text(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_overlaps(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_overlaps_text(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_cocluster_win(geometry, bool, float8, text) SUPPORT shoal_support;
ALTER FUNCTION gpu_cocluster(bigint, bigint) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan(geometry, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan(geography, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan(anyelement, float8, int, text, float8) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_detail(geometry, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_detail(geography, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_detail(anyelement, float8, int, text, float8) SUPPORT shoal_support;
ALTER FUNCTION gpu_kdistance(geometry, int) SUPPORT shoal_support;
ALTER FUNCTION gpu_kdistance(geography, int) SUPPORT shoal_support;
ALTER FUNCTION gpu_kdistance(anyelement, int, text) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_clusters(regclass, float8, int, name, name, text) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_clusters_text(regclass, float8, int, name, name, text) SUPPORT shoal_support;
ALTER FUNCTION hmm_viterbi_batch(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_forward_batch(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_posterior_batch(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_state(anyelement, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_state_probs(anyelement, hmm_model, bool) SUPPORT shoal_support;

-- The rest is new in this release.

CREATE FUNCTION shoal_tiles(geom geometry, size float8, margin float8 DEFAULT 0)
RETURNS TABLE (tile bigint, is_own bool)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20 ROWS 2;
COMMENT ON FUNCTION shoal_tiles IS 'the squares of a grid that, widened by margin, meet the geometry''s box';

CREATE FUNCTION gpu_components(a anycompatible, b anycompatible)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_components IS 'the connected component of each link within one set of ids';

CREATE FUNCTION st_gpu_changes(
    a regclass, b regclass, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (group_id bigint, change text, a_ids bigint[], b_ids bigint[],
               iou float8, dx float8, dy float8, moved_by float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes IS 'aligns two polygon layers and names their changes: one row for each group of polygons';

CREATE FUNCTION st_gpu_changes_text(
    a regclass, b regclass, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (group_id bigint, change text, a_ids text[], b_ids text[],
               iou float8, dx float8, dy float8, moved_by float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes_text IS 'st_gpu_changes for keys of any type, returned as text';

CREATE TYPE polygon_change AS (group_id int, change text, iou float8, dx float8, dy float8, moved_by float8);
COMMENT ON TYPE polygon_change IS 'the result of st_gpu_changes_win';

CREATE FUNCTION st_gpu_changes_win(
    geom geometry, is_b bool, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    on_invalid text DEFAULT 'repair')
RETURNS polygon_change AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes_win IS 'the group and the change of each polygon, over the rows of both layers';
