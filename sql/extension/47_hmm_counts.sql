
CREATE FUNCTION hmm_counts(internal) RETURNS float8[]
AS 'MODULE_PATHNAME', 'hmm_train' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 1000;
COMMENT ON FUNCTION hmm_counts(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_add_row_to_count(internal, anyarray, hmm_model) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_to_count IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_counts(obs anyarray, model hmm_model) (
    SFUNC = hmm_add_row_to_count, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_counts,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_counts(anyarray, hmm_model) IS 'the expected counts for one update of Baum-Welch';

CREATE FUNCTION hmm_update(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 1000;
COMMENT ON FUNCTION hmm_update(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_add_counts(internal, float8[], hmm_model) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_counts(internal, float8[], hmm_model) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_update(counts float8[], model hmm_model) (
    SFUNC = hmm_add_counts, STYPE = internal, FINALFUNC = hmm_update, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_update(float8[], hmm_model) IS 'the model after one update from the sum of the counts';

CREATE FUNCTION hmm_add_counts(internal, float8[], hmm_model, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_counts(internal, float8[], hmm_model, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_update(counts float8[], model hmm_model, options jsonb) (
    SFUNC = hmm_add_counts, STYPE = internal, FINALFUNC = hmm_update, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_update(float8[], hmm_model, jsonb)
IS 'the model after one update from the sum of the counts';
