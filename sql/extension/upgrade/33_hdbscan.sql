ALTER TYPE hdbscan_label ADD ATTRIBUTE outlier_score float8;
COMMENT ON TYPE hdbscan_label IS 'a row''s HDBSCAN cluster, NULL for noise, how firmly it belongs there, and how much of an outlier it is (GLOSH), both from 0 to 1';

CALL shoal_extend('gpu_hdbscan(geometry, int, int, text, float8)', 'single_cluster bool DEFAULT false');
CALL shoal_extend('gpu_hdbscan(geography, int, int, text, float8)', 'single_cluster bool DEFAULT false');
CALL shoal_extend('gpu_hdbscan(anyelement, int, int, text, float8, text)', 'single_cluster bool DEFAULT false');
CALL shoal_extend('gpu_hdbscan_detail(geometry, int, int, text, float8)', 'single_cluster bool DEFAULT false');
CALL shoal_extend('gpu_hdbscan_detail(geography, int, int, text, float8)', 'single_cluster bool DEFAULT false');
CALL shoal_extend('gpu_hdbscan_detail(anyelement, int, int, text, float8, text)', 'single_cluster bool DEFAULT false');

COMMENT ON FUNCTION gpu_hdbscan_detail(geometry, int, int, text, float8, bool)
IS 'as gpu_hdbscan, with how firmly the row belongs to its cluster and its outlier score';
COMMENT ON FUNCTION gpu_hdbscan_detail(geography, int, int, text, float8, bool)
IS 'as gpu_hdbscan, with how firmly the row belongs to its cluster and its outlier score';
COMMENT ON FUNCTION gpu_hdbscan_detail(anyelement, int, int, text, float8, text, bool)
IS 'as gpu_hdbscan, with how firmly the row belongs to its cluster and its outlier score';
