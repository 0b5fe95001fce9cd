
CREATE FUNCTION hmm_step_log_prob(obs anyelement, model hmm_model) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_step_log_prob IS 'the natural log of the probability of the row, given the earlier rows';

CREATE FUNCTION hmm_advance(obs anycompatiblearray, model hmm_model) RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 500;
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

CREATE TYPE hmm_prediction AS (mean float8[], variance float8[], cdf float8[]);
COMMENT ON TYPE hmm_prediction IS 'what a model expected of a row, and the probability of a lower value, for each dimension';

CREATE FUNCTION hmm_step_forecast(obs anyelement, model hmm_model) RETURNS hmm_prediction
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_step_forecast IS 'what the model expected of the row, given the earlier rows';

CREATE FUNCTION hmm_states(model hmm_model)
RETURNS TABLE (state int, name text, share float8, duration float8, mean float8[], variance float8[], is_floored bool)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500 ROWS 3;
COMMENT ON FUNCTION hmm_states IS 'each state of a model, with its long-run share of the steps, its mean stay and what it emits';
