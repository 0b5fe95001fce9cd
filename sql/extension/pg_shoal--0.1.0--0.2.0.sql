\echo Use "ALTER EXTENSION pg_shoal UPDATE TO '0.2.0'" to load this file. \quit

COMMENT ON EXTENSION pg_shoal IS 'polygon matching, clustering, hidden Markov models and map matching on the GPU';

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

-- The rest is new in this release.

CREATE FUNCTION shoal_tiles(geom geometry, size float8, margin float8 DEFAULT 0)
RETURNS TABLE (tile bigint, is_own bool)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20 ROWS 2;
COMMENT ON FUNCTION shoal_tiles IS 'the squares of a grid that, widened by margin, meet the geometry''s box';

CREATE FUNCTION gpu_components(a anycompatible, b anycompatible)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_components IS 'the connected component of each link within one set of ids';

CREATE FUNCTION st_gpu_changes(
    a regclass, b regclass, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (group_id bigint, change text, a_ids bigint[], b_ids bigint[],
               iou float8, dx float8, dy float8, moved_by float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes IS 'aligns two polygon layers and names their changes: one row for each group of polygons';

CREATE FUNCTION st_gpu_changes_text(
    a regclass, b regclass, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (group_id bigint, change text, a_ids text[], b_ids text[],
               iou float8, dx float8, dy float8, moved_by float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes_text IS 'st_gpu_changes for keys of any type, returned as text';

CREATE TYPE polygon_change AS (group_id int, change text, iou float8, dx float8, dy float8, moved_by float8);
COMMENT ON TYPE polygon_change IS 'the result of st_gpu_changes_win';

CREATE FUNCTION st_gpu_changes_win(
    geom geometry, is_b bool, max_shift float8 DEFAULT 0, min_iou float8 DEFAULT 0.1, same_iou float8 DEFAULT 0.8,
    on_invalid text DEFAULT 'repair')
RETURNS polygon_change AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_changes_win IS 'the group and the change of each polygon, over the rows of both layers';

CREATE FUNCTION gpu_knn(
    a regclass, b regclass DEFAULT NULL, k int DEFAULT 1, max_distance float8 DEFAULT 'Infinity',
    metric text DEFAULT 'euclidean',
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_col name DEFAULT NULL, b_col name DEFAULT NULL)
RETURNS TABLE (a_id bigint, b_id bigint, rank int, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_knn IS 'for each row of a, the k nearest rows of b within max_distance; without b, those of a itself';

CREATE FUNCTION gpu_knn_text(
    a regclass, b regclass DEFAULT NULL, k int DEFAULT 1, max_distance float8 DEFAULT 'Infinity',
    metric text DEFAULT 'euclidean',
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_col name DEFAULT NULL, b_col name DEFAULT NULL)
RETURNS TABLE (a_id text, b_id text, rank int, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_knn_text IS 'as gpu_knn, for keys of any type';

CREATE TYPE hdbscan_label AS (cluster_id int, strength float8);
COMMENT ON TYPE hdbscan_label IS 'a row''s HDBSCAN cluster, NULL for noise, and how firmly it belongs there, from 0 to 1';

CREATE FUNCTION gpu_hdbscan(
    geom geometry, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(geometry, int, int, text, float8)
IS 'the row''s HDBSCAN cluster among points of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan(
    geog geography, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(geography, int, int, text, float8)
IS 'the row''s HDBSCAN cluster among points on the Earth of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan(
    vec anyelement, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, metric text DEFAULT 'euclidean')
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan(anyelement, int, int, text, float8, text)
IS 'the row''s HDBSCAN cluster among numbers or vectors of varying density; NULL for noise';

CREATE FUNCTION gpu_hdbscan_detail(
    geom geometry, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(geometry, int, int, text, float8)
IS 'as gpu_hdbscan, and how firmly the row belongs to its cluster';

CREATE FUNCTION gpu_hdbscan_detail(
    geog geography, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0)
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(geography, int, int, text, float8)
IS 'as gpu_hdbscan, and how firmly the row belongs to its cluster';

CREATE FUNCTION gpu_hdbscan_detail(
    vec anyelement, min_cluster_size int, minpoints int DEFAULT NULL,
    selection text DEFAULT 'eom', eps float8 DEFAULT 0, metric text DEFAULT 'euclidean')
RETURNS hdbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_hdbscan_detail(anyelement, int, int, text, float8, text)
IS 'as gpu_hdbscan, and how firmly the row belongs to its cluster';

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

CREATE FUNCTION hmm_baum_welch_batch(obs anyarray, n_states int, options jsonb DEFAULT '{}') RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_baum_welch_batch(anyarray, int, jsonb)
IS 'for each row, the best model that Baum-Welch reaches from seeded starts';

CREATE FUNCTION hmm_baum_welch_batch(obs anyarray, init hmm_model, options jsonb DEFAULT '{}') RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION hmm_baum_welch_batch(anyarray, hmm_model, jsonb)
IS 'for each row, the model that Baum-Welch reaches from init';

CREATE FUNCTION hmm_counts(internal) RETURNS float8[]
AS 'MODULE_PATHNAME', 'hmm_train' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 1000;
COMMENT ON FUNCTION hmm_counts(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_add_row_to_count(internal, anyarray, hmm_model) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_to_count IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_counts(obs anyarray, model hmm_model) (
    SFUNC = hmm_add_row_to_count, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_counts,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_counts(anyarray, hmm_model) IS 'the expected counts for one update of Baum-Welch';

CREATE FUNCTION hmm_update(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 1000;
COMMENT ON FUNCTION hmm_update(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_add_counts(internal, float8[], hmm_model) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_counts(internal, float8[], hmm_model) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_update(counts float8[], model hmm_model) (
    SFUNC = hmm_add_counts, STYPE = internal, FINALFUNC = hmm_update, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_update(float8[], hmm_model) IS 'the model after one update from the sum of the counts';

CREATE FUNCTION hmm_add_counts(internal, float8[], hmm_model, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_counts(internal, float8[], hmm_model, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_update(counts float8[], model hmm_model, options jsonb) (
    SFUNC = hmm_add_counts, STYPE = internal, FINALFUNC = hmm_update, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_update(float8[], hmm_model, jsonb)
IS 'the model after one update from the sum of the counts';

CREATE TYPE road_match AS (
    edge_id bigint, forward bool, fraction float8, point geometry, distance float8,
    piece int, route bigint[], route_forward bool[], path geometry);
COMMENT ON TYPE road_match IS 'where a GPS fix lies on the roads, and the way there from the fix before it';

CREATE FUNCTION st_gpu_mapmatch(
    geom geometry, ts timestamptz, roads regclass, accuracy float8 DEFAULT NULL, radius float8 DEFAULT NULL,
    oneway name DEFAULT NULL, road_id name DEFAULT NULL, road_geom name DEFAULT NULL)
RETURNS road_match AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_mapmatch(geometry, timestamptz, regclass, float8, float8, name, name, name)
IS 'matches each partition, a GPS trace, to its likeliest way along the roads';

CREATE FUNCTION st_gpu_mapmatch(
    geog geography, ts timestamptz, roads regclass, accuracy float8 DEFAULT NULL, radius float8 DEFAULT NULL,
    oneway name DEFAULT NULL, road_id name DEFAULT NULL, road_geom name DEFAULT NULL)
RETURNS road_match AS 'MODULE_PATHNAME' LANGUAGE c WINDOW STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_mapmatch(geography, timestamptz, regclass, float8, float8, name, name, name)
IS 'matches each partition, a GPS trace, to its likeliest way along the roads';
