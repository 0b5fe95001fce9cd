CREATE TYPE road_visit AS (
    edge_id bigint, forward bool, from_fraction float8, to_fraction float8, length float8,
    entered_at timestamptz, left_at timestamptz, geom geometry);
COMMENT ON TYPE road_visit IS 'one stay on a road: from where to where, how far, and from when to when';

ALTER TYPE road_match ADD ATTRIBUTE driven float8, ADD ATTRIBUTE confidence float8, ADD ATTRIBUTE visits road_visit[];

CALL shoal_extend('st_gpu_mapmatch(geometry, timestamptz, regclass, float8, float8, name, name, name)', $$
    mode text DEFAULT NULL, max_speed float8 DEFAULT NULL, max_gap interval DEFAULT '10 minutes',
    restrictions regclass DEFAULT NULL$$);

CALL shoal_extend('st_gpu_mapmatch(geography, timestamptz, regclass, float8, float8, name, name, name)', $$
    mode text DEFAULT NULL, max_speed float8 DEFAULT NULL, max_gap interval DEFAULT '10 minutes',
    restrictions regclass DEFAULT NULL$$);
