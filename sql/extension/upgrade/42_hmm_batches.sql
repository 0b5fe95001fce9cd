-- The planner must load the library before it can compute these calls in batches.
ALTER FUNCTION hmm_viterbi(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_forward(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_posterior(anycompatiblearray, hmm_model) SUPPORT shoal_support;
