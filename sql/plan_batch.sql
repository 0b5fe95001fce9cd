-- ShoalBatch: where plain calls are computed in batches, and what must not change with that.
CREATE SCHEMA batch;
SET search_path = batch, public;
\set ECHO none
\i test/plans/returning.sql
\set ECHO all
CREATE TABLE models AS
SELECT kind, hmm_categorical('{0.5,0.5}', ARRAY[[0.9, 0.1], [0.1 * kind, 1 - 0.1 * kind]], '{{0.7,0.3,0},{0.2,0.8,0}}') AS model
FROM generate_series(1, 3) kind;
CREATE TABLE series AS
SELECT id, 1 + id % 4 AS kind,
       CASE WHEN id % 97 = 0 THEN NULL WHEN id % 89 = 0 THEN '{1,3}'
            ELSE ARRAY(SELECT 1 + (hashint4(id * 31 + t) & 1) FROM generate_series(1, id % 12) t) END AS obs
FROM generate_series(1, 1500) id;
-- Row 700 has a symbol that no model knows.
CREATE TABLE flawed AS SELECT id, CASE WHEN id = 700 THEN '{9}' ELSE obs END AS obs, model FROM series, models WHERE models.kind = 1;
ANALYZE models, series, flawed;
CREATE SEQUENCE ticket;
CREATE VIEW inputs AS SELECT id, obs, model FROM series LEFT JOIN models USING (kind);
-- Each of the three arrays changes, or is NULL, while the others stay.
CREATE TABLE arrays AS
SELECT id, obs, CASE WHEN id % 53 > 0 THEN ARRAY[id / 7 % 2, 1 - id / 7 % 2]::float8[] END AS start,
       CASE WHEN id / 5 % 2 = 0 THEN '{{0.9,0.1},{0.2,0.8}}' ELSE '{{0.1,0.9},{0.7,0.3}}' END::float8[] AS transition,
       CASE id / 3 % 3 WHEN 0 THEN '{{0.7,0.3,0},{0.2,0.8,0}}' WHEN 1 THEN '{{0.1,0.6,0.3},{0.6,0.3,0.1}}' END::float8[] AS emission
FROM series;
ANALYZE arrays;

-- The node serves a session's first statement
\c
SET search_path = batch, public;
SET shoal.enable_scan = on;
EXPLAIN (COSTS OFF) SELECT hmm_fit(id, 2) FROM series GROUP BY id;
\c
SET search_path = batch, public;
SET shoal.enable_scan = on;
EXPLAIN (COSTS OFF) SELECT hmm_baum_welch(obs, 2) FROM series GROUP BY id;
\c
SET search_path = batch, public;
SET shoal.enable_scan = on;
EXPLAIN (COSTS OFF) SELECT count(hmm_viterbi(obs, model)) FROM flawed;

SELECT query, uses(query, 'ShoalBatch'), agreed(query) FROM unnest(ARRAY[
    'SELECT id, hmm_viterbi(obs, model), round(hmm_forward(obs, model) * 1e6), array_dims(hmm_posterior(obs, model)) FROM inputs',
    'SELECT (hmm_viterbi(obs || 1, (SELECT model FROM models WHERE kind = 2)))[1], nextval(''ticket'') * 0 FROM series',
    'SELECT round((hmm_posterior(obs, model))[1][2] * 1e6) FROM inputs',
    'SELECT id % 3, count(hmm_viterbi(obs, model)) FROM inputs GROUP BY 1',
    'SELECT DISTINCT count(hmm_viterbi(obs, model)) + 1 FROM inputs GROUP BY id % 30',
    'SELECT hmm_viterbi(array_agg(obs[1] ORDER BY id), (SELECT model FROM models WHERE kind = 1)) FROM series GROUP BY id HAVING id > 9',
    'SELECT id, unnest(hmm_viterbi(obs, model)) FROM inputs',
    'SELECT id FROM inputs ORDER BY round(hmm_forward(obs, model) * 1e6), id LIMIT 5',
    'SELECT (SELECT count(hmm_viterbi(obs, models.model)) FROM series WHERE id % 3 < models.kind) FROM models',
    'SELECT hmm_viterbi(obs, model) FROM flawed',
    'SELECT hmm_viterbi(obs, model) FROM flawed LIMIT 699',
    'SELECT hmm_viterbi(obs || 1 + 0 / (700 - id), model) FROM flawed LIMIT 600 OFFSET 99',
    'SELECT hmm_viterbi(obs, model) FROM flawed LIMIT (SELECT 699)',
    'SELECT CASE WHEN id <> 700 THEN hmm_viterbi(obs, model) END FROM flawed',
    'SELECT id = 700 OR hmm_forward(obs, model) < -3 FROM flawed',
    'SELECT coalesce(nullif(obs, obs[:0]), hmm_viterbi(obs, model)) FROM flawed',
    'SELECT count(hmm_viterbi(obs, model)) FILTER (WHERE id <> 700) FROM flawed',
    'SELECT hmm_viterbi(obs, model) FROM flawed ORDER BY id DESC LIMIT 100',
    'SELECT hmm_viterbi(obs, ''{1}'', ''{{1}}'', ''{{0.5,0.25,0.25}}'') FROM series',
    'SELECT id, hmm_viterbi(obs, start, transition, emission), round(hmm_forward(obs, start, transition, emission) * 1e6) FROM arrays',
    'SELECT hmm_viterbi(obs, start, transition, CASE WHEN id = 700 THEN ''{{2}}'' ELSE emission END) FROM arrays',
    'SELECT id, hmm_filter(obs, model)::numeric(7, 6)[] FROM inputs']) query;

-- Groups are trained side by side. Sensor 13 has only NULLs, and sensor 77 a value that is an error.
CREATE TABLE readings AS
SELECT i % 90 AS sensor, i / 90 AS t, CASE WHEN i % 90 <> 13 THEN i / 900 % 2 * (5 + i % 90) + (hashint4(i) % 100)::float8 / 99 END AS x
FROM generate_series(0, 90 * 60 - 1) i;
CREATE TABLE spoilt AS SELECT sensor, t, CASE WHEN sensor = 77 THEN 'NaN' ELSE x END AS x FROM readings;
CREATE TABLE days AS SELECT sensor, array_agg(x ORDER BY t) AS obs FROM readings GROUP BY sensor, t / 30;
ANALYZE readings, spoilt, days;
CREATE FUNCTION means(hmm_model) RETURNS numeric[] STABLE RETURN (hmm_parameters($1)).means::numeric(8, 4)[];
CREATE TABLE init AS SELECT hmm_gaussian('{0.5,0.5}', '{{0.9,0.1},{0.1,0.9}}', '{0,40}', '{400,400}');
SET client_min_messages = warning;
SELECT query, uses(query, 'ShoalBatch'), agreed(query) FROM unnest(ARRAY[
    'SELECT sensor, count(x), means(hmm_fit(x, 2 ORDER BY t)), means(hmm_fit(-x, 1 + sensor % 2 ORDER BY t)) b FROM readings GROUP BY 1',
    'SELECT sensor + 1, means(hmm_fit(x, (TABLE init) ORDER BY t) FILTER (WHERE sensor % 3 > 0)) FROM readings GROUP BY sensor',
    'SELECT sensor, means(hmm_baum_welch(obs, 2)), means(hmm_baum_welch(obs, (TABLE init))) b FROM days GROUP BY 1',
    'SELECT sensor, hmm_viterbi(array_agg(x ORDER BY t), hmm_fit(x, 2 ORDER BY t)) FROM readings GROUP BY 1',
    'SELECT sensor, means(hmm_fit(x, 2 ORDER BY t)) FROM readings GROUP BY 1 HAVING max(x) > 0 OR sensor > 50',
    'SELECT sensor, means(hmm_fit(x, 2 ORDER BY t)) FROM readings GROUP BY 1 HAVING hmm_fit(x, 2 ORDER BY t) IS NOT NULL',
    'SELECT sensor, rank() OVER (ORDER BY means(hmm_fit(x, 2 ORDER BY t))) FROM readings GROUP BY 1 ORDER BY 2 DESC LIMIT 3',
    'SELECT (SELECT max(m[n]) FROM (SELECT means(hmm_baum_welch(obs, 2)) m FROM days GROUP BY sensor) f) FROM generate_series(1, 2) n',
    'SELECT sensor, hmm_counts(obs, (TABLE init))::numeric(12, 4)[] FROM days GROUP BY 1',
    'SELECT sensor, means(hmm_fit(x, 2 ORDER BY t)) FROM spoilt GROUP BY 1',
    'SELECT sensor, means(hmm_fit(x, 2 ORDER BY t)) FROM spoilt GROUP BY 1 ORDER BY 1 LIMIT 70']) query;
SET shoal.memory_limit = '256kB';
SELECT agreed('SELECT sensor, means(hmm_fit(x, 2 ORDER BY t)) FROM readings GROUP BY 1');
RESET shoal.memory_limit;
RESET client_min_messages;
-- The two levels of each sensor are known, so they check the means by themselves.
SELECT count(m), bool_and(abs(m[1]) < 0.4 AND abs(m[2] - 5 - sensor) < 0.4) AS finds_the_levels
FROM (SELECT sensor, means(hmm_fit(x, 2 ORDER BY t)) AS m FROM readings GROUP BY 1) fitted;
SELECT function_name, row_count FROM shoal_last_run();

-- The functions that have no batches run in parallel workers
BEGIN;
CREATE TABLE shared_rows AS SELECT *, hmm_viterbi(obs, model) AS path FROM inputs;
CREATE VIEW answers AS
SELECT id, hmm_advance(obs, model)::text AS advanced, hmm_path_log_prob(obs, model, path), hmm_sample(model, 5, id)::text AS drawn
FROM shared_rows;
SET LOCAL shoal.device = cpu;
SET LOCAL max_parallel_workers_per_gather = 0;
CREATE TABLE alone AS TABLE answers;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL parallel_leader_participation = off;
EXPLAIN (VERBOSE, COSTS OFF) CREATE TABLE in_workers AS TABLE answers;
CREATE TABLE in_workers AS TABLE answers;
SELECT count(*), count(advanced) > 1000 AS has_values FROM (TABLE alone INTERSECT TABLE in_workers) same;
ROLLBACK;

-- A client that takes only the first rows gets no error from a later one
CREATE FUNCTION paths() RETURNS SETOF int[] LANGUAGE plpgsql AS $$
DECLARE
    path int[];
    seen int := 0;
BEGIN
    FOR path IN SELECT hmm_viterbi(obs, model) FROM flawed LOOP
        RETURN NEXT path;
        seen := seen + 1;
        EXIT WHEN seen = 500;
    END LOOP;
END $$;
SELECT count(*) FROM paths();

-- Each row counts once, INSERT has the node too, and a small memory limit is kept
CREATE TABLE decoded (path int[]);
SELECT uses('INSERT INTO decoded SELECT hmm_viterbi(obs, model) FROM flawed', 'ShoalBatch');
INSERT INTO decoded SELECT hmm_viterbi(obs, model) FROM flawed WHERE id < 97;
SELECT function_name, row_count FROM shoal_last_run();
SET shoal.memory_limit = '256kB';
SELECT agreed('SELECT pad, hmm_viterbi(obs, model) FROM (SELECT *, repeat(''x'', (id = 50)::int * 400000) AS pad FROM inputs OFFSET 0) padded');
RESET shoal.memory_limit;

CREATE ROLE regress_shoal_reader;
BEGIN;
GRANT USAGE ON SCHEMA batch TO regress_shoal_reader;
GRANT SELECT ON inputs TO regress_shoal_reader;
REVOKE EXECUTE ON FUNCTION hmm_viterbi(anycompatiblearray, hmm_model) FROM PUBLIC;
SET ROLE regress_shoal_reader;
SELECT sqlstate_of('SELECT hmm_viterbi(obs, model) FROM inputs');
ROLLBACK;
DROP ROLE regress_shoal_reader;

SET client_min_messages = warning;
DROP SCHEMA batch CASCADE;
