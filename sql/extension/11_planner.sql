-- This gives the planner the rows of a table function, and loads the library in time for its plan nodes.
CREATE FUNCTION shoal_support(internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STRICT;
COMMENT ON FUNCTION shoal_support IS 'internal to pg_shoal';

