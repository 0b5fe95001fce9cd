-- Gives every vector a topic. It works for text embeddings as it does for these images of digits.
-- scripts/with-server psql -f examples/topics.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- In many dimensions, HDBSCAN finds the core of each topic, and leaves many rows as noise.
CREATE TABLE clustered AS
SELECT id, pixels, (label).cluster_id, (label).outlier_score
FROM (SELECT *, gpu_hdbscan_detail(pixels, min_cluster_size => 30, minpoints => 5, metric => 'cosine') OVER (ORDER BY id) AS label
      FROM digits) AS labelled;

-- Each noise row takes the topic of its nearest clustered row.
CREATE VIEW members AS SELECT * FROM clustered WHERE cluster_id IS NOT NULL;
CREATE VIEW noise AS SELECT * FROM clustered WHERE cluster_id IS NULL;

CREATE TABLE topics AS
SELECT id, cluster_id AS topic FROM members
UNION ALL
SELECT a_id, cluster_id
FROM gpu_knn('noise', 'members', metric => 'cosine', a_id => 'id', b_id => 'id', a_col => 'pixels', b_col => 'pixels')
JOIN members ON id = b_id;

SELECT topic, count(*) AS images, mode() WITHIN GROUP (ORDER BY digit) AS usual_digit
FROM topics JOIN digits USING (id) GROUP BY topic ORDER BY topic;

-- These fit their topics least, and are worth a look.
SELECT id, topic, round(outlier_score::numeric, 2) AS outlier_score
FROM clustered JOIN topics USING (id) ORDER BY clustered.outlier_score DESC, id LIMIT 5;
