
CREATE FUNCTION hmm_baum_welch_batch(obs anyarray, n_states int, options jsonb DEFAULT '{}') RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_baum_welch_batch(anyarray, int, jsonb)
IS 'for each row, the best model that Baum-Welch reaches from seeded starts';

CREATE FUNCTION hmm_baum_welch_batch(obs anyarray, init hmm_model, options jsonb DEFAULT '{}') RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_baum_welch_batch(anyarray, hmm_model, jsonb)
IS 'for each row, the model that Baum-Welch reaches from init';
