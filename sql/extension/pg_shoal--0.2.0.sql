\echo Use "CREATE EXTENSION pg_shoal CASCADE" to load this file. \quit

CREATE FUNCTION shoal_devices()
RETURNS TABLE (device text, name text, memory_bytes bigint, usable bool, detail text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL RESTRICTED ROWS 2;
COMMENT ON FUNCTION shoal_devices IS 'the CPU and each GPU that pg_shoal sees, and why one is not usable';

CREATE FUNCTION shoal_last_run(
    OUT function_name text, OUT device text, OUT reason text, OUT row_count bigint,
    OUT read_ms float8, OUT compute_ms float8, OUT peak_bytes bigint, OUT peak_gpu_bytes bigint)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION shoal_last_run IS 'device, time and memory of this session''s latest statement that used pg_shoal';

-- This gives the planner the rows of a table function, and loads the library in time for its plan nodes.
CREATE FUNCTION shoal_support(internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STRICT;
COMMENT ON FUNCTION shoal_support IS 'internal to pg_shoal';

CREATE FUNCTION shoal_tiles(geom geometry, size float8, margin float8 DEFAULT 0)
RETURNS TABLE (tile bigint, is_own bool)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20 ROWS 2;
COMMENT ON FUNCTION shoal_tiles IS 'the squares of a grid that, widened by margin, meet the geometry''s box';

CREATE FUNCTION st_gpu_cocluster(
    a regclass, b regclass, min_overlap float8 DEFAULT 0.3,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (cluster_id bigint, relation text, a_ids bigint[], b_ids bigint[],
               a_area float8, b_area float8, shared_area float8, iou float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_cocluster IS 'matches two polygon layers: one row for each cluster of overlapping polygons';

CREATE FUNCTION st_gpu_cocluster_text(
    a regclass, b regclass, min_overlap float8 DEFAULT 0.3,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (cluster_id bigint, relation text, a_ids text[], b_ids text[],
               a_area float8, b_area float8, shared_area float8, iou float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_cocluster_text IS 'st_gpu_cocluster for keys of any type, returned as text';

CREATE FUNCTION st_gpu_overlaps(
    a regclass, b regclass, min_overlap float8 DEFAULT 0,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (a_id bigint, b_id bigint, shared_area float8, iou float8,
               a_fraction float8, b_fraction float8, a_weight float8, b_weight float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_overlaps IS 'the overlapping pairs of two polygon layers, with areas and crosswalk weights';

CREATE FUNCTION st_gpu_overlaps_text(
    a regclass, b regclass, min_overlap float8 DEFAULT 0,
    a_id name DEFAULT NULL, b_id name DEFAULT NULL, a_geom name DEFAULT NULL, b_geom name DEFAULT NULL,
    srid int DEFAULT NULL, on_invalid text DEFAULT 'repair')
RETURNS TABLE (a_id text, b_id text, shared_area float8, iou float8,
               a_fraction float8, b_fraction float8, a_weight float8, b_weight float8)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_overlaps_text IS 'st_gpu_overlaps for keys of any type, returned as text';

CREATE FUNCTION st_gpu_cocluster_win(
    geom geometry, is_b bool, min_overlap float8 DEFAULT 0.3, on_invalid text DEFAULT 'repair')
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION st_gpu_cocluster_win IS 'the cluster of each polygon, over the rows of both layers';

CREATE FUNCTION gpu_cocluster(a_id bigint, b_id bigint)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_cocluster IS 'the connected component of each link between two sets of ids';

-- The table functions put this into their queries, so that parallel workers can stroke and project polygons.
CREATE FUNCTION shoal_flatten(geom geometry, srid int, row_name text)
RETURNS geometry AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 200;
COMMENT ON FUNCTION shoal_flatten IS 'internal to pg_shoal';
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
-- PostGIS's types resolve because the server puts the schemas of required extensions on the search_path.
CREATE TYPE dbscan_label AS (cluster_id int, is_core bool);
COMMENT ON TYPE dbscan_label IS 'a row''s DBSCAN cluster, NULL for noise, and whether the row is core';

CREATE FUNCTION gpu_dbscan(
    geom geometry, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan(geometry, float8, int, float8, timestamptz, interval)
IS 'the row''s DBSCAN cluster among geometries within eps of each other; NULL for noise';

CREATE FUNCTION gpu_dbscan(
    geog geography, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan(geography, float8, int, float8, timestamptz, interval)
IS 'the row''s DBSCAN cluster among points within eps metres of each other; NULL for noise';

CREATE FUNCTION gpu_dbscan(
    vec anyelement, eps float8, minpoints int,
    metric text DEFAULT 'euclidean', weight float8 DEFAULT 1)
RETURNS int AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan(anyelement, float8, int, text, float8)
IS 'the row''s DBSCAN cluster among numbers or vectors within eps of each other; NULL for noise';

CREATE FUNCTION gpu_dbscan_detail(
    geom geometry, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS dbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_detail(geometry, float8, int, float8, timestamptz, interval)
IS 'as gpu_dbscan, and whether the row is core';

CREATE FUNCTION gpu_dbscan_detail(
    geog geography, eps float8, minpoints int,
    weight float8 DEFAULT 1, ts timestamptz DEFAULT NULL, eps_time interval DEFAULT NULL)
RETURNS dbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_detail(geography, float8, int, float8, timestamptz, interval)
IS 'as gpu_dbscan, and whether the row is core';

CREATE FUNCTION gpu_dbscan_detail(
    vec anyelement, eps float8, minpoints int,
    metric text DEFAULT 'euclidean', weight float8 DEFAULT 1)
RETURNS dbscan_label AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_detail(anyelement, float8, int, text, float8)
IS 'as gpu_dbscan, and whether the row is core';

CREATE FUNCTION gpu_kdistance(geom geometry, k int)
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_kdistance(geometry, int)
IS 'distance to the k-th nearest point, itself included: the least eps at which the row is core';

CREATE FUNCTION gpu_kdistance(geog geography, k int)
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_kdistance(geography, int)
IS 'metres to the k-th nearest point, itself included: the least eps at which the row is core';

CREATE FUNCTION gpu_kdistance(vec anyelement, k int, metric text DEFAULT 'euclidean')
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_kdistance(anyelement, int, text)
IS 'distance to the k-th nearest vector, itself included: the least eps at which the row is core';

CREATE FUNCTION gpu_dbscan_clusters(
    source regclass, eps float8, minpoints int,
    id name DEFAULT NULL, col name DEFAULT NULL, metric text DEFAULT 'euclidean')
RETURNS TABLE (cluster_id int, size int, ids bigint[])
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_clusters IS 'the DBSCAN clusters of a whole table, a row each';

CREATE FUNCTION gpu_dbscan_clusters_text(
    source regclass, eps float8, minpoints int,
    id name DEFAULT NULL, col name DEFAULT NULL, metric text DEFAULT 'euclidean')
RETURNS TABLE (cluster_id int, size int, ids text[])
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT shoal_support;
COMMENT ON FUNCTION gpu_dbscan_clusters_text IS 'as gpu_dbscan_clusters, for keys of any type';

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


CREATE TYPE hmm_model;

CREATE FUNCTION hmm_model_in(cstring) RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_in IS 'I/O';

CREATE FUNCTION hmm_model_out(hmm_model) RETURNS cstring
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_out IS 'I/O';

CREATE FUNCTION hmm_model_recv(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_recv IS 'I/O';

-- The stored form is portable and canonical, so it is sent and compared as bytea is.
CREATE FUNCTION hmm_model_send(hmm_model) RETURNS bytea
AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_send IS 'I/O';

CREATE TYPE hmm_model (
    INPUT = hmm_model_in, OUTPUT = hmm_model_out, RECEIVE = hmm_model_recv, SEND = hmm_model_send,
    INTERNALLENGTH = VARIABLE, STORAGE = extended);
COMMENT ON TYPE hmm_model IS 'a hidden Markov model';

CREATE CAST (hmm_model AS jsonb) WITH INOUT AS ASSIGNMENT;
CREATE CAST (jsonb AS hmm_model) WITH INOUT AS ASSIGNMENT;

CREATE FUNCTION hmm_model_lt(hmm_model, hmm_model) RETURNS bool
AS 'bytealt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_lt IS 'implementation of < operator';
CREATE OPERATOR < (
    LEFTARG = hmm_model, RIGHTARG = hmm_model, FUNCTION = hmm_model_lt, COMMUTATOR = >, NEGATOR = >=,
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);

CREATE FUNCTION hmm_model_le(hmm_model, hmm_model) RETURNS bool
AS 'byteale' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_le IS 'implementation of <= operator';
CREATE OPERATOR <= (
    LEFTARG = hmm_model, RIGHTARG = hmm_model, FUNCTION = hmm_model_le, COMMUTATOR = >=, NEGATOR = >,
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);

CREATE FUNCTION hmm_model_eq(hmm_model, hmm_model) RETURNS bool
AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_eq IS 'implementation of = operator';
CREATE OPERATOR = (
    LEFTARG = hmm_model, RIGHTARG = hmm_model, FUNCTION = hmm_model_eq, COMMUTATOR = =, NEGATOR = <>,
    RESTRICT = eqsel, JOIN = eqjoinsel, MERGES);

CREATE FUNCTION hmm_model_ne(hmm_model, hmm_model) RETURNS bool
AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_ne IS 'implementation of <> operator';
CREATE OPERATOR <> (
    LEFTARG = hmm_model, RIGHTARG = hmm_model, FUNCTION = hmm_model_ne, COMMUTATOR = <>, NEGATOR = =,
    RESTRICT = neqsel, JOIN = neqjoinsel);

CREATE FUNCTION hmm_model_ge(hmm_model, hmm_model) RETURNS bool
AS 'byteage' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_ge IS 'implementation of >= operator';
CREATE OPERATOR >= (
    LEFTARG = hmm_model, RIGHTARG = hmm_model, FUNCTION = hmm_model_ge, COMMUTATOR = <=, NEGATOR = <,
    RESTRICT = scalargesel, JOIN = scalargejoinsel);

CREATE FUNCTION hmm_model_gt(hmm_model, hmm_model) RETURNS bool
AS 'byteagt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_gt IS 'implementation of > operator';
CREATE OPERATOR > (
    LEFTARG = hmm_model, RIGHTARG = hmm_model, FUNCTION = hmm_model_gt, COMMUTATOR = <, NEGATOR = <=,
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);

CREATE FUNCTION hmm_model_cmp(hmm_model, hmm_model) RETURNS int
AS 'byteacmp' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION hmm_model_cmp IS 'less-equal-greater';

CREATE OPERATOR CLASS hmm_model_ops DEFAULT FOR TYPE hmm_model USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 hmm_model_cmp(hmm_model, hmm_model);

CREATE FUNCTION hmm_categorical(
    start float8[], transition float8[], emission float8[], symbols anycompatiblearray DEFAULT NULL::text[],
    states text[] DEFAULT NULL, unknown text DEFAULT 'error')
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_categorical IS 'a hidden Markov model whose states emit symbols';

CREATE FUNCTION hmm_gaussian(
    start float8[], transition float8[], means float8[], covariances float8[], states text[] DEFAULT NULL)
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_gaussian IS 'a hidden Markov model whose states emit normally distributed numbers';

CREATE FUNCTION hmm_poisson(start float8[], transition float8[], rates float8[], states text[] DEFAULT NULL)
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_poisson IS 'a hidden Markov model whose states emit counts';

CREATE FUNCTION hmm_scores(start float8[], transition float8[], states text[] DEFAULT NULL)
RETURNS hmm_model AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_scores IS 'a hidden Markov model whose observations are each state''s log-likelihood';

CREATE FUNCTION hmm_parameters(
    model hmm_model, OUT kind text, OUT states text[], OUT symbols text[], OUT unknown text,
    OUT start float8[], OUT transition float8[], OUT emission float8[], OUT means float8[],
    OUT covariances float8[], OUT rates float8[], OUT log_likelihood float8, OUT iterations int,
    OUT converged bool)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION hmm_parameters IS 'the parts of a hidden Markov model';

-- A path is the same on every device. Probabilities may differ in their last digits, so those are only STABLE.
CREATE FUNCTION hmm_viterbi(obs anycompatiblearray, model hmm_model) RETURNS int[]
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_viterbi(anycompatiblearray, hmm_model) IS 'the likeliest path of states for a sequence';

CREATE FUNCTION hmm_viterbi(obs int[], start float8[], transition float8[], emission float8[]) RETURNS int[]
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_viterbi(int[], float8[], float8[], float8[])
IS 'the likeliest path of states for a sequence of symbols that count from 1';

CREATE FUNCTION hmm_forward(obs anycompatiblearray, model hmm_model) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_forward(anycompatiblearray, hmm_model) IS 'the natural log-likelihood of a sequence';

CREATE FUNCTION hmm_forward(obs int[], start float8[], transition float8[], emission float8[]) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_forward(int[], float8[], float8[], float8[])
IS 'the natural log-likelihood of a sequence of symbols that count from 1';

CREATE FUNCTION hmm_posterior(obs anycompatiblearray, model hmm_model) RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_posterior IS 'the probability of each state at each step, given the whole sequence';

CREATE FUNCTION hmm_filter(obs anycompatiblearray, model hmm_model) RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_filter IS 'the probability of each state at each step, given the steps so far';

CREATE FUNCTION hmm_path_log_prob(obs anycompatiblearray, model hmm_model, path int[]) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL RESTRICTED COST 200;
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
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 500;
COMMENT ON FUNCTION hmm_sample IS 'a random path of a model, and what it emits';

-- shoal_last_run() reports a final function's name, so each aggregate has one of its own name.
CREATE FUNCTION hmm_baum_welch(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME', 'hmm_train' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION hmm_baum_welch(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_fit_labeled(internal) RETURNS hmm_model
AS 'MODULE_PATHNAME', 'hmm_train' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION hmm_fit_labeled(internal) IS 'internal to pg_shoal';

CREATE FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, init hmm_model) (
    SFUNC = hmm_add_row_with_init, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, hmm_model)
IS 'the model that Baum-Welch reaches from init';

CREATE FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_init(internal, anyarray, hmm_model, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, init hmm_model, options jsonb) (
    SFUNC = hmm_add_row_with_init, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, hmm_model, jsonb)
IS 'the model that Baum-Welch reaches from init';

CREATE FUNCTION hmm_add_row_with_states(internal, anyarray, int) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_states(internal, anyarray, int) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, n_states int) (
    SFUNC = hmm_add_row_with_states, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, int)
IS 'the best model that Baum-Welch reaches from seeded starts';

CREATE FUNCTION hmm_add_row_with_states(internal, anyarray, int, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_states(internal, anyarray, int, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_baum_welch(obs anyarray, n_states int, options jsonb) (
    SFUNC = hmm_add_row_with_states, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_baum_welch,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_baum_welch(anyarray, int, jsonb)
IS 'the best model that Baum-Welch reaches from seeded starts';

CREATE FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit_labeled(obs anyarray, labels anycompatiblearray) (
    SFUNC = hmm_add_row_with_labels, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit_labeled,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit_labeled(anyarray, anycompatiblearray)
IS 'the model counted from sequences whose states are known';

CREATE FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray, jsonb) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION hmm_add_row_with_labels(internal, anyarray, anycompatiblearray, jsonb) IS 'internal to pg_shoal';
CREATE AGGREGATE hmm_fit_labeled(obs anyarray, labels anycompatiblearray, options jsonb) (
    SFUNC = hmm_add_row_with_labels, STYPE = internal, SSPACE = 1048576, FINALFUNC = hmm_fit_labeled,
    PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE hmm_fit_labeled(anyarray, anycompatiblearray, jsonb)
IS 'the model counted from sequences whose states are known';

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

