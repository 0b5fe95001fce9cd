CREATE TYPE road_visit AS (
    edge_id bigint, forward bool, from_fraction float8, to_fraction float8, length float8,
    entered_at timestamptz, left_at timestamptz, geom geometry);
COMMENT ON TYPE road_visit IS 'one stay on a road: from where to where, how far, and from when to when';

CREATE TYPE road_match AS (
    edge_id bigint, forward bool, fraction float8, point geometry, distance float8,
    piece int, route bigint[], route_forward bool[], path geometry,
    driven float8, confidence float8, visits road_visit[]);
COMMENT ON TYPE road_match IS 'where a GPS fix lies on the roads, and the way there from the fix before it';

CREATE FUNCTION st_gpu_mapmatch(
    geom geometry, ts timestamptz, roads regclass, accuracy float8 DEFAULT NULL, radius float8 DEFAULT NULL,
    oneway name DEFAULT NULL, road_id name DEFAULT NULL, road_geom name DEFAULT NULL,
    mode text DEFAULT NULL, max_speed float8 DEFAULT NULL, max_gap interval DEFAULT '10 minutes',
    restrictions regclass DEFAULT NULL)
RETURNS road_match AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_mapmatch(geometry, timestamptz, regclass, float8, float8, name, name, name,
                                    text, float8, interval, regclass)
IS 'matches each partition, a GPS trace, to its likeliest way along the roads';

CREATE FUNCTION st_gpu_mapmatch(
    geog geography, ts timestamptz, roads regclass, accuracy float8 DEFAULT NULL, radius float8 DEFAULT NULL,
    oneway name DEFAULT NULL, road_id name DEFAULT NULL, road_geom name DEFAULT NULL,
    mode text DEFAULT NULL, max_speed float8 DEFAULT NULL, max_gap interval DEFAULT '10 minutes',
    restrictions regclass DEFAULT NULL)
RETURNS road_match AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_mapmatch(geography, timestamptz, regclass, float8, float8, name, name, name,
                                    text, float8, interval, regclass)
IS 'matches each partition, a GPS trace, to its likeliest way along the roads';

