
-- shoal_last_run() reports a final function's name, so each aggregate has one of its own name.
CREATE FUNCTION hmm_baum_welch(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME', 'hmm_train' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 10000 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_baum_welch(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_fit_labeled(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME', 'hmm_train' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION hmm_fit_labeled(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, init hmm_model) (
    SFUNC = hmm_add_row_with_init, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, hmm_model)
IS 'the model that Baum-Welch reaches from init';

CREATE FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, init hmm_model, options jsonb) (
    SFUNC = hmm_add_row_with_init, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, hmm_model, jsonb)
IS 'the model that Baum-Welch reaches from init';

CREATE FUNCTION hmm_add_row_with_states(internal, anyarray, int) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_states(internal, anyarray, int) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, n_states int) (
    SFUNC = hmm_add_row_with_states, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, int)
IS 'the best model that Baum-Welch reaches from seeded starts';

CREATE FUNCTION hmm_add_row_with_states(internal, anyarray, int, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_states(internal, anyarray, int, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, n_states int, options jsonb) (
    SFUNC = hmm_add_row_with_states, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, int, jsonb)
IS 'the best model that Baum-Welch reaches from seeded starts';

CREATE FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit_labeled(obs anyarray, labels anycompatiblearray) (
    SFUNC = hmm_add_row_with_labels, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit_labeled,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit_labeled(anyarray, anycompatiblearray)
IS 'the model counted from sequences whose states are known';

CREATE FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit_labeled(obs anyarray, labels anycompatiblearray, options jsonb) (
    SFUNC = hmm_add_row_with_labels, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit_labeled,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit_labeled(anyarray, anycompatiblearray, jsonb)
IS 'the model counted from sequences whose states are known';

CREATE FUNCTION hmm_fit(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME', 'hmm_train' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 10000 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_fit(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_add_step_with_init(internal, anyelement, hmm_model) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_step_with_init(internal, anyelement, hmm_model) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit(obs anyelement, init hmm_model) (
    SFUNC = hmm_add_step_with_init, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit(anyelement, hmm_model)
IS 'the model that Baum-Welch reaches from init, where each row is one step';

CREATE FUNCTION hmm_add_step_with_init(internal, anyelement, hmm_model, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_step_with_init(internal, anyelement, hmm_model, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit(obs anyelement, init hmm_model, options jsonb) (
    SFUNC = hmm_add_step_with_init, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit(anyelement, hmm_model, jsonb)
IS 'the model that Baum-Welch reaches from init, where each row is one step';

CREATE FUNCTION hmm_add_step_with_states(internal, anyelement, int) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_step_with_states(internal, anyelement, int) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit(obs anyelement, n_states int) (
    SFUNC = hmm_add_step_with_states, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit(anyelement, int)
IS 'the best model that Baum-Welch reaches from seeded starts, where each row is one step';

CREATE FUNCTION hmm_add_step_with_states(internal, anyelement, int, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_step_with_states(internal, anyelement, int, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit(obs anyelement, n_states int, options jsonb) (
    SFUNC = hmm_add_step_with_states, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit(anyelement, int, jsonb)
IS 'the best model that Baum-Welch reaches from seeded starts, where each row is one step';
