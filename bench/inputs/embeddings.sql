-- These stand in for the embeddings of 3,000 short texts. They have 384 dimensions, and are in 77 Gaussian topics
-- that are about as wide as they are far apart.
CREATE UNLOGGED TABLE embeddings AS
WITH topics AS MATERIALIZED (
    SELECT topic, 0.7 + 0.8 * random() AS sigma, array_agg(sqrt(-2 * ln(1 - random())) * sin(2 * pi() * random())) AS centre
    FROM generate_series(0, 76) topic, generate_series(1, 384)
    GROUP BY topic)
SELECT id, ARRAY(SELECT unnest(centre) + sigma * sqrt(-2 * ln(1 - random())) * sin(2 * pi() * random()))::real[] AS v
FROM generate_series(1, greatest(100, 3000 * :scale)::int) id JOIN topics ON topic = id % 77;
