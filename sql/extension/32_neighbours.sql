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

