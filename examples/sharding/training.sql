-- Train one hidden Markov model on sequences that lie on several shards.
--     examples/sharding/run --file=examples/sharding/training.sql

-- The sequences are dealt into buckets. Each bucket has a copy of the model, and gives one row of counts.
CALL on_shards($$
    CREATE TABLE sequences (bucket int, obs float8[]);
    CREATE TABLE models (bucket int PRIMARY KEY, model hmm_model);
    CREATE VIEW bucket_counts AS
    SELECT bucket, (SELECT hmm_counts(obs, model) FROM sequences WHERE sequences.bucket = models.bucket) AS counts
    FROM models$$);
CALL distribute('sequences', 'bucket', 'bucket int, obs float8[]');
CALL distribute('models', 'bucket', 'bucket int, model hmm_model');
CALL distribute('bucket_counts', 'bucket', 'bucket int, counts float8[]');

-- 1. Each month's temperatures are one sequence.
INSERT INTO sequences
SELECT row_number() OVER (ORDER BY min(day)) % 12, array_agg(temp_max ORDER BY day) FROM weather GROUP BY date_trunc('month', day);

CREATE TABLE fits AS
SELECT 0 AS updates, hmm_gaussian('{0.5, 0.5}', '{{0.9, 0.1}, {0.1, 0.9}}', means => '{5, 20}', covariances => '{25, 25}') AS model;
INSERT INTO models SELECT bucket, model FROM generate_series(0, 11) bucket, fits;

-- 2. In each round, the shards count, and this server adds the counts and hands out the new model.
DO $$
DECLARE
    latest hmm_model := (SELECT model FROM fits);
BEGIN
    FOR round IN 1..10 LOOP
        SELECT hmm_update(counts, latest) INTO latest FROM bucket_counts;
        UPDATE models SET model = latest;
        INSERT INTO fits VALUES (round, latest);
    END LOOP;
END $$;

SELECT updates, (hmm_parameters(model)).means::numeric(4, 1)[] FROM fits WHERE updates IN (0, 1, 10) ORDER BY updates;
