CREATE FUNCTION st_gpu_line_matches(
    a regclass, b regclass, max_distance float8, max_angle float8 DEFAULT 30,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL, srid int DEFAULT NULL)
RETURNS TABLE (a_id bigint, b_id bigint, a_from float8, a_to float8, b_from float8, b_to float8,
               same_direction bool, length float8, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_line_matches IS 'matches two line layers: one row for each stretch of a line of a, with the line of b that it runs along';

CREATE FUNCTION st_gpu_line_matches_text(
    a regclass, b regclass, max_distance float8, max_angle float8 DEFAULT 30,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL, srid int DEFAULT NULL)
RETURNS TABLE (a_id text, b_id text, a_from float8, a_to float8, b_from float8, b_to float8,
               same_direction bool, length float8, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_line_matches_text IS 'st_gpu_line_matches for keys of any type, returned as text';
