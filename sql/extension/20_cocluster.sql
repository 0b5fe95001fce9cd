CREATE FUNCTION st_gpu_cocluster(
    a regclass, b regclass, min_overlap float8 DEFAULT 0.3,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (cluster_id bigint, relation text, a_ids bigint[], b_ids bigint[],
               a_area float8, b_area float8, shared_area float8, iou float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_cocluster IS 'matches two polygon layers: one row for each cluster of overlapping polygons';

CREATE FUNCTION st_gpu_cocluster_text(
    a regclass, b regclass, min_overlap float8 DEFAULT 0.3,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (cluster_id bigint, relation text, a_ids text[], b_ids text[],
               a_area float8, b_area float8, shared_area float8, iou float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_cocluster_text IS 'st_gpu_cocluster for keys of any type, returned as text';

CREATE FUNCTION st_gpu_overlaps(
    a regclass, b regclass, min_overlap float8 DEFAULT 0,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (a_id bigint, b_id bigint, shared_area float8, iou float8,
               a_fraction float8, b_fraction float8, a_weight float8, b_weight float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_overlaps IS 'the overlapping pairs of two polygon layers, with areas and crosswalk weights';

CREATE FUNCTION st_gpu_overlaps_text(
    a regclass, b regclass, min_overlap float8 DEFAULT 0,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (a_id text, b_id text, shared_area float8, iou float8,
               a_fraction float8, b_fraction float8, a_weight float8, b_weight float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_overlaps_text IS 'st_gpu_overlaps for keys of any type, returned as text';

CREATE FUNCTION st_gpu_cocluster_win(
    geom geometry, is_b bool, min_overlap float8 DEFAULT 0.3, on_invalid text DEFAULT 'repair')
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_cocluster_win IS 'the cluster of each polygon, over the rows of both layers';

CREATE FUNCTION gpu_cocluster(a_id bigint, b_id bigint)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_cocluster IS 'the connected component of each link between two sets of ids';

-- The table functions put this into their queries, so that parallel workers can stroke and project polygons.
CREATE FUNCTION shoal_flatten(geom geometry, srid int, row_name text)
RETURNS geometry AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION shoal_flatten IS 'internal to pg_shoal';
