-- What counts against shoal.memory_limit, and what is refused before any work.
\pset format unaligned
CREATE TABLE models (id int, model hmm_model);
INSERT INTO models
SELECT id, hmm_categorical('{1}', '{{1}}', array_fill(0.01, '{1,100}'),
                           ARRAY(SELECT rpad(id || '.' || i, 10000, 'x') FROM generate_series(1, 100) i),
                           unknown => 'missing')
FROM generate_series(1, 24) id;
SELECT hmm_poisson(array_fill(1 / 64.0, '{64}'), array_fill(1 / 64.0, '{64,64}'), array_fill(1, '{64}')) AS wide,
       hmm_gaussian('{1}', '{{1}}', '{0}', '{1}') AS normal,
       hmm_categorical('{1}', '{{1}}', '{{1}}', ARRAY[repeat('s', 1000)], ARRAY[repeat('n', 1000)]) AS wordy \gset

-- The names of each model take 1MB. They are charged, and older models make way for newer ones.
SET shoal.memory_limit = '16MB';
SELECT count(hmm_forward('{a}', model)) FROM models;
SELECT peak_bytes BETWEEN 4e6 AND 8e6 AS is_charged FROM shoal_last_run();
SELECT count(score) FROM (SELECT hmm_forward_batch('{a}', model) OVER () AS score FROM models) scored;

-- So are the names that training learns, and every array that a function returns.
SELECT sqlstate_of($$SELECT hmm_baum_welch(ARRAY[rpad(i::text, 1000000), 'a'], 1) FROM generate_series(1, 20) i$$) AS symbols,
       sqlstate_of($$SELECT hmm_fit_labeled(ARRAY[1, 2], ARRAY[rpad(i::text, 1000000), 'a']) FROM generate_series(1, 20) i$$) AS labels,
       sqlstate_of(format('SELECT hmm_posterior(array_fill(1, ''{40000}''), %L)', :'wide')) AS posterior,
       sqlstate_of(format('SELECT hmm_state_names(array_fill(1, ''{20000}''), %L)', :'wordy')) AS state_names,
       sqlstate_of(format('SELECT hmm_sample(%L, 2000000, 1)', :'normal')) AS sample;

-- The charge ends with the row.
SELECT count(hmm_state_names(array_fill(1, ARRAY[5000 + i]), :'wordy')) FROM generate_series(1, 8) i;

-- A model that could be made under a limit can be printed and read back under it. This one takes 7.2MB.
CREATE TABLE large AS
SELECT hmm_poisson(array_fill(0.01, '{100}'), array_fill(0.01, '{100,100}'), array_fill(1, '{100,8900}')) AS model;
SELECT model::text::hmm_model = model AS is_restored FROM large;
RESET shoal.memory_limit;

-- A fit that cannot have its memory is refused before any work, even that on other rows.
SET shoal.memory_limit = '1GB';
SELECT sqlstate_of(query)
FROM unnest(ARRAY[
    $$SELECT hmm_baum_welch_batch('{1,2}'::float8[], 4096) OVER ()$$,
    $$SELECT hmm_baum_welch_batch('{1,2}'::float8[], k) OVER () FROM unnest('{2,1000,4096}'::int[]) k$$,
    $$SELECT hmm_baum_welch('{1,2}'::int[], 4096)$$,
    $$SELECT hmm_baum_welch(array_fill(1.0, '{2,1000}'), 30, '{"covariance": "full"}')$$]) query;
RESET shoal.memory_limit;

-- A sample whose row would pass 1GB is refused, though each of its arrays would fit.
SELECT sqlstate_of(format('SELECT hmm_sample(%L, 90000000, 1)', :'normal')) AS numbers,
       sqlstate_of($$SELECT hmm_sample(hmm_categorical('{1}', '{{1}}', '{{1}}'), 90000000, 1)$$) AS symbols;

-- A join may go round more than a thousand models.
CREATE TABLE many AS SELECT id, hmm_poisson('{1}', '{{1}}', ARRAY[id]) AS model FROM generate_series(1, 1100) id;
SELECT count(*), bool_and(abs(score + id) < 1e-9) AS are_right
FROM (SELECT id, hmm_forward_batch('{0}', model) OVER (ORDER BY round, id) AS score
      FROM many, generate_series(1, 3) round) scored;

DROP TABLE models, large, many;
