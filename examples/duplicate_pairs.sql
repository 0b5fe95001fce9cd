-- Lists the pairs of vectors that are nearly the same, and removes copies without chaining. In a DBSCAN cluster,
-- A may be like B and B like C although A is not like C. Here every removed row is itself like a row that stays.
-- scripts/with-server psql -f examples/duplicate_pairs.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- With k => NULL, the result has every pair within max_distance, once from each end.
CREATE TABLE pairs AS
SELECT a_id AS earlier_id, b_id AS later_id, distance
FROM gpu_knn('digits', k => NULL, max_distance => 0.03, metric => 'cosine', a_col => 'pixels', a_id => 'id')
WHERE a_id < b_id;

-- A row that is like no earlier row is an original, and stays. A row that is like an original is its copy.
CREATE TABLE copies AS
SELECT DISTINCT ON (later_id) later_id AS id, earlier_id AS original_id, distance
FROM pairs
WHERE NOT EXISTS (SELECT FROM pairs AS before WHERE before.later_id = pairs.earlier_id)
ORDER BY later_id, distance, earlier_id;

-- The largest set of copies is small beside the largest chain.
SELECT (SELECT count(*) FROM pairs) AS pairs,
       (SELECT count(*) FROM copies) AS copies,
       (SELECT count(*) + 1 FROM copies GROUP BY original_id ORDER BY 1 DESC LIMIT 1) AS largest_set,
       (SELECT max(size) FROM gpu_dbscan_clusters('digits', 0.03, 2, col => 'pixels', metric => 'cosine')) AS largest_chain;
