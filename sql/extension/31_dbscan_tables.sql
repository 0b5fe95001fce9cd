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

