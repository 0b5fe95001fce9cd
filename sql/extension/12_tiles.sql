CREATE FUNCTION shoal_tiles(geom geometry, size float8, margin float8 DEFAULT 0)
RETURNS TABLE (tile bigint, is_own bool)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20 ROWS 2;
COMMENT ON FUNCTION shoal_tiles IS 'the squares of a grid that, widened by margin, meet the geometry''s box';

