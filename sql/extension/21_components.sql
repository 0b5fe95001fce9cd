CREATE FUNCTION gpu_components(a anycompatible, b anycompatible)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_components IS 'the connected component of each link within one set of ids';
