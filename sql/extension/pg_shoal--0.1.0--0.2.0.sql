\echo Use "ALTER EXTENSION pg_shoal UPDATE TO '0.2.0'" to load this file. \quit

DROP AGGREGATE shoal_spool(int, int[], bigint, text, geometry);
DROP AGGREGATE shoal_spool(int, int[], bigint, text, geography);
DROP AGGREGATE shoal_spool(int, int[], bigint, text, real[]);
DROP AGGREGATE shoal_spool(int, int[], bigint, text, float8[]);
DROP FUNCTION shoal_spool_row(bigint, int, int[], bigint, text, anyelement);

CREATE FUNCTION shoal_support(internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STRICT;
COMMENT ON FUNCTION shoal_support IS 'internal to pg_shoal';

ALTER FUNCTION st_gpu_cocluster(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_cocluster_text(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_overlaps(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_overlaps_text(regclass, regclass, float8, name, name, name, name, int, text)
    SUPPORT shoal_support;
ALTER FUNCTION st_gpu_cocluster_win(geometry, bool, float8, text) SUPPORT shoal_support;
ALTER FUNCTION gpu_cocluster(bigint, bigint) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan(geometry, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan(geography, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan(anyelement, float8, int, text, float8) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_detail(geometry, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_detail(geography, float8, int, float8, timestamptz, interval) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_detail(anyelement, float8, int, text, float8) SUPPORT shoal_support;
ALTER FUNCTION gpu_kdistance(geometry, int) SUPPORT shoal_support;
ALTER FUNCTION gpu_kdistance(geography, int) SUPPORT shoal_support;
ALTER FUNCTION gpu_kdistance(anyelement, int, text) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_clusters(regclass, float8, int, name, name, text) SUPPORT shoal_support;
ALTER FUNCTION gpu_dbscan_clusters_text(regclass, float8, int, name, name, text) SUPPORT shoal_support;
ALTER FUNCTION hmm_viterbi_batch(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_forward_batch(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_posterior_batch(anycompatiblearray, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_state(anyelement, hmm_model) SUPPORT shoal_support;
ALTER FUNCTION hmm_state_probs(anyelement, hmm_model, bool) SUPPORT shoal_support;
