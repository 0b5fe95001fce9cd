-- The planner must load the library before it can compute these calls in batches.
ALTER FUNCTION hmm_viterbi(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_forward(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_posterior(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_filter SUPPORT shoal_support;
ALTER FUNCTION hmm_viterbi(int[], float8[], float8[], float8[]) SUPPORT shoal_support;
ALTER FUNCTION hmm_forward(int[], float8[], float8[], float8[]) SUPPORT shoal_support;

-- These have no batches, so parallel workers may share their rows.
ALTER FUNCTION hmm_advance PARALLEL SAFE;
ALTER FUNCTION hmm_path_log_prob PARALLEL SAFE;
ALTER FUNCTION hmm_sample PARALLEL SAFE;
