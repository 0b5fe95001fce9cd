-- This gives the predicates the indexes, estimates and cost of their PostGIS namesakes, and loads the library in time
-- for ShoalJoin.
CREATE FUNCTION shoal_predicate_support(internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STRICT;
COMMENT ON FUNCTION shoal_predicate_support IS 'internal to pg_shoal';

CREATE FUNCTION st_gpu_intersects(a geometry, b geometry) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT shoal_predicate_support;
COMMENT ON FUNCTION st_gpu_intersects(geometry, geometry) IS
'whether a and b share a point, as ST_Intersects; a join on it needs no index';

CREATE FUNCTION st_gpu_intersects(a geography, b geography) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT shoal_predicate_support;
COMMENT ON FUNCTION st_gpu_intersects(geography, geography) IS
'whether a and b share a point, as ST_Intersects; a join on it needs no index';

CREATE FUNCTION st_gpu_dwithin(a geometry, b geometry, distance float8) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT shoal_predicate_support;
COMMENT ON FUNCTION st_gpu_dwithin(geometry, geometry, float8) IS
'whether a and b are at most this far apart, in the units of the SRID, as ST_DWithin; a join on it needs no index';

CREATE FUNCTION st_gpu_dwithin(a geography, b geography, metres float8) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT shoal_predicate_support;
COMMENT ON FUNCTION st_gpu_dwithin(geography, geography, float8) IS
'whether a and b are at most this far apart on the spheroid, as ST_DWithin; a join on it needs no index';

CREATE FUNCTION st_gpu_contains(a geometry, b geometry) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT shoal_predicate_support;
COMMENT ON FUNCTION st_gpu_contains(geometry, geometry) IS
'whether b lies in a, and not only on its boundary, as ST_Contains; a join on it needs no index';

CREATE FUNCTION st_gpu_within(a geometry, b geometry) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT shoal_predicate_support;
COMMENT ON FUNCTION st_gpu_within(geometry, geometry) IS
'whether a lies in b, and not only on its boundary, as ST_Within; a join on it needs no index';

CREATE FUNCTION st_gpu_covers(a geometry, b geometry) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT shoal_predicate_support;
COMMENT ON FUNCTION st_gpu_covers(geometry, geometry) IS
'whether no point of b lies outside a, as ST_Covers; a join on it needs no index';
