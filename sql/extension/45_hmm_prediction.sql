
CREATE FUNCTION hmm_step_log_prob(obs anyelement, model hmm_model) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_step_log_prob IS 'the natural log of the probability of the row, given the earlier rows';

CREATE FUNCTION hmm_advance(obs anycompatiblearray, model hmm_model) RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_advance IS 'the model that has seen a sequence, and starts at the step after it';

CREATE FUNCTION hmm_forecast(model hmm_model, steps int)
RETURNS TABLE (step int, state_probs float8[], mean float8[], variance float8[], symbol_probs float8[])
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500 ROWS 10;
COMMENT ON FUNCTION hmm_forecast IS 'what a model expects of its first steps';

CREATE FUNCTION hmm_bic(model hmm_model, steps bigint) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION hmm_bic IS 'the Bayesian information criterion of a model that was trained on that many steps';

CREATE FUNCTION hmm_state_name(state int, model hmm_model) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION hmm_state_name IS 'the name of a state';
