
CREATE FUNCTION hmm_columns(start float8[], transition float8[], columns jsonb, states text[] DEFAULT NULL)
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_columns IS 'a hidden Markov model whose states emit independent columns, each from a family of its own';
