-- How the table functions read in parallel; see src/pg/input/spool.hpp. Each type of value has an aggregate of
-- its own, because a polymorphic one would lose to any closer match that another user put in this schema.
CREATE FUNCTION shoal_spool_row(bigint, int, int[], bigint, text, anyelement) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION shoal_spool_row IS 'internal to pg_shoal';

CREATE AGGREGATE shoal_spool(int, int[], bigint, text, geometry) (
    SFUNC = shoal_spool_row, STYPE = bigint, INITCOND = 0, COMBINEFUNC = pg_catalog.int8pl, PARALLEL = SAFE);
COMMENT ON AGGREGATE shoal_spool(int, int[], bigint, text, geometry) IS 'internal to pg_shoal';

CREATE AGGREGATE shoal_spool(int, int[], bigint, text, geography) (
    SFUNC = shoal_spool_row, STYPE = bigint, INITCOND = 0, COMBINEFUNC = pg_catalog.int8pl, PARALLEL = SAFE);
COMMENT ON AGGREGATE shoal_spool(int, int[], bigint, text, geography) IS 'internal to pg_shoal';

CREATE AGGREGATE shoal_spool(int, int[], bigint, text, real[]) (
    SFUNC = shoal_spool_row, STYPE = bigint, INITCOND = 0, COMBINEFUNC = pg_catalog.int8pl, PARALLEL = SAFE);
COMMENT ON AGGREGATE shoal_spool(int, int[], bigint, text, real[]) IS 'internal to pg_shoal';

CREATE AGGREGATE shoal_spool(int, int[], bigint, text, float8[]) (
    SFUNC = shoal_spool_row, STYPE = bigint, INITCOND = 0, COMBINEFUNC = pg_catalog.int8pl, PARALLEL = SAFE);
COMMENT ON AGGREGATE shoal_spool(int, int[], bigint, text, float8[]) IS 'internal to pg_shoal';

