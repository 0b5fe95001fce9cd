
ALTER FUNCTION hmm_baum_welch(internal) SUPPORT shoal_support;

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
