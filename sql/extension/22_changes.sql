CREATE FUNCTION st_gpu_changes(
    a regclass, b regclass, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair', tolerance float8 DEFAULT NULL)
RETURNS TABLE (group_id bigint, change text, a_ids bigint[], b_ids bigint[],
               iou float8, dx float8, dy float8, moved_by float8, a_area float8, b_area float8, outline_distance float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes IS 'aligns two polygon layers and names their changes: one row for each group of polygons';

CREATE FUNCTION st_gpu_changes_text(
    a regclass, b regclass, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair', tolerance float8 DEFAULT NULL)
RETURNS TABLE (group_id bigint, change text, a_ids text[], b_ids text[],
               iou float8, dx float8, dy float8, moved_by float8, a_area float8, b_area float8, outline_distance float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes_text IS 'st_gpu_changes for keys of any type, returned as text';

CREATE TYPE polygon_change AS (
    group_id int, change text, iou float8, dx float8, dy float8, moved_by float8, a_area float8, b_area float8, outline_distance float8);
COMMENT ON TYPE polygon_change IS 'the result of st_gpu_changes_win';

CREATE FUNCTION st_gpu_changes_win(
    geom geometry, is_b bool, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    on_invalid text DEFAULT 'repair', tolerance float8 DEFAULT NULL)
RETURNS polygon_change AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes_win IS 'the group and the change of each polygon, over the rows of both layers';
