-- 128 dimensions, in 2,000 Gaussian topics with a sigma of 0.25 to 0.55 around standard normal centres.
CREATE UNLOGGED TABLE vectors AS
WITH topics AS MATERIALIZED (
    SELECT topic, 0.25 + 0.3 * random() AS sigma, array_agg(sqrt(-2 * ln(1 - random())) * sin(2 * pi() * random())) AS centre
    FROM generate_series(1, ceil(2000 * :scale)::int) topic, generate_series(1, 128)
    GROUP BY topic),
draws AS MATERIALIZED (
    SELECT id, 1 + floor(ceil(2000 * :scale) * random()) AS topic FROM generate_series(1, (5e5 * :scale)::int) id)
SELECT id, ARRAY(SELECT unnest(centre) + sigma * sqrt(-2 * ln(1 - random())) * sin(2 * pi() * random()))::real[] AS v
FROM draws JOIN topics USING (topic);
