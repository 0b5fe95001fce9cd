
CREATE TYPE hmm_prediction AS (mean float8[], variance float8[], cdf float8[]);
COMMENT ON TYPE hmm_prediction IS 'what a model expected of a row, and the probability of a lower value, for each dimension';

CREATE FUNCTION hmm_step_forecast(obs anyelement, model hmm_model) RETURNS hmm_prediction
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_step_forecast IS 'what the model expected of the row, given the earlier rows';

CREATE FUNCTION hmm_states(model hmm_model)
RETURNS TABLE (state int, name text, share float8, duration float8, mean float8[], variance float8[], is_floored bool)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500 ROWS 3;
COMMENT ON FUNCTION hmm_states IS 'each state of a model, with its long-run share of the steps, its mean stay and what it emits';
