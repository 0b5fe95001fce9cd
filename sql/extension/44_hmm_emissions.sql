
CREATE FUNCTION hmm_mixture(
    start float8[], transition float8[], weights float8[], means float8[], covariances float8[],
    states text[] DEFAULT NULL)
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_mixture IS 'a hidden Markov model whose states emit from mixtures of Gaussians';

CREATE FUNCTION hmm_autoregressive(
    start float8[], transition float8[], intercepts float8[], coefficients float8[], variances float8[],
    states text[] DEFAULT NULL)
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_autoregressive IS 'a hidden Markov model whose states predict each number from those before it';

CREATE FUNCTION hmm_columns(start float8[], transition float8[], columns jsonb, states text[] DEFAULT NULL)
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_columns IS 'a hidden Markov model whose states emit independent columns, each from a family of its own';
