
-- A path is the same on every device. Probabilities may differ in their last digits, so those are only STABLE.
CREATE FUNCTION hmm_viterbi(obs anycompatiblearray, model hmm_model) RETURNS int[]
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL RESTRICTED COST 500 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_viterbi(anycompatiblearray, hmm_model) IS 'the likeliest path of states for a sequence';

CREATE FUNCTION hmm_viterbi(obs int[], start float8[], transition float8[], emission float8[]) RETURNS int[]
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL RESTRICTED COST 500 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_viterbi(int[], float8[], float8[], float8[])
IS 'the likeliest path of states for a sequence of symbols that count from 1';

CREATE FUNCTION hmm_forward(obs anycompatiblearray, model hmm_model) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_forward(anycompatiblearray, hmm_model) IS 'the natural log-likelihood of a sequence';

CREATE FUNCTION hmm_forward(obs int[], start float8[], transition float8[], emission float8[]) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_forward(int[], float8[], float8[], float8[])
IS 'the natural log-likelihood of a sequence of symbols that count from 1';

CREATE FUNCTION hmm_posterior(obs anycompatiblearray, model hmm_model) RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_posterior IS 'the probability of each state at each step, given the whole sequence';

CREATE FUNCTION hmm_filter(obs anycompatiblearray, model hmm_model) RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500 SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_filter IS 'the probability of each state at each step, given the steps so far';

CREATE FUNCTION hmm_path_log_prob(obs anycompatiblearray, model hmm_model, path int[]) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION hmm_path_log_prob IS 'the natural log of the joint probability of a sequence and a path';

CREATE FUNCTION hmm_viterbi_batch(obs anycompatiblearray, model hmm_model) RETURNS int[]
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_viterbi_batch IS 'hmm_viterbi, computed for many rows at a time';

CREATE FUNCTION hmm_forward_batch(obs anycompatiblearray, model hmm_model) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_forward_batch IS 'hmm_forward, computed for many rows at a time';

CREATE FUNCTION hmm_posterior_batch(obs anycompatiblearray, model hmm_model) RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_posterior_batch IS 'hmm_posterior, computed for many rows at a time';

CREATE FUNCTION hmm_state(obs anyelement, model hmm_model) RETURNS int
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_state IS 'the row''s state on the likeliest path, with the partition as the sequence';

CREATE FUNCTION hmm_state_probs(obs anyelement, model hmm_model, past_only bool DEFAULT false) RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_state_probs IS 'the probability of each state at the row, with the partition as the sequence';

CREATE FUNCTION hmm_state_names(path int[], model hmm_model) RETURNS text[]
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION hmm_state_names IS 'the names of the states on a path';

CREATE FUNCTION hmm_segments(path int[]) RETURNS TABLE (state int, first_step int, last_step int)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION hmm_segments IS 'the runs of one state on a path';

CREATE FUNCTION hmm_sample(
    model hmm_model, steps int, seed bigint, OUT path int[], OUT symbols text[], OUT numbers float8[])
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION hmm_sample IS 'a random path of a model, and what it emits';
