-- Hidden Markov models against textbook results, hmmlearn's, and what real sequences are known to show.
SET client_min_messages = warning;
\set known `cat hmm_known_answers.json`

-- Each holds when its numbers differ by no more than the tolerance.
CREATE TEMP TABLE checks (name text, found float8[], expected float8[], tolerance float8);

CREATE FUNCTION pg_temp.numbers(value jsonb) RETURNS float8[]
RETURN CASE jsonb_typeof(value) WHEN 'array' THEN translate(value::text, '[]', '{}')::float8[]
                                WHEN 'number' THEN ARRAY[value::float8] END;
-- The file counts states from 0.
CREATE FUNCTION pg_temp.from_zero(path int[]) RETURNS int[]
RETURN ARRAY(SELECT state - 1 FROM unnest(path) WITH ORDINALITY p (state, step) ORDER BY step);

CREATE TEMP TABLE cases AS
SELECT c ->> 'name' AS name, c -> 'published' AS published, c -> 'hmmlearn' AS hmmlearn,
       (c -> 'model' || jsonb_build_object('kind', CASE WHEN c -> 'model' ? 'rates' THEN 'poisson' ELSE 'categorical' END))::hmm_model AS model,
       CASE WHEN c ->> 'observations' = 'lambda_phage.csv.gz'
            THEN (SELECT string_to_array(string_agg(bases, '' ORDER BY start), NULL) FROM sample.lambda_phage)
            ELSE ARRAY(SELECT coalesce(c -> 'model' -> 'symbols' ->> x::int, x::text)
                       FROM jsonb_array_elements(c -> 'observations') WITH ORDINALITY o (x, step) ORDER BY step)
       END AS obs
FROM jsonb_array_elements(:'known'::jsonb -> 'cases') c;

-- The earthquakes' answers are those of the model that training reaches.
UPDATE cases SET model = (SELECT hmm_baum_welch(obs, model, '{"tol": 1e-13, "max_iter": 1000}') FROM (VALUES (obs, model)) v (obs, model))
WHERE name LIKE 'zucchini%';
UPDATE cases SET published = published || jsonb_build_object('viterbi_path', string_to_array(translate(published ->> 'viterbi_path', 'FL', '01'), NULL)::int[])
WHERE name = 'durbin_casino';
-- Two paths tie, so only their score is compared.
UPDATE cases SET hmmlearn = hmmlearn - 'viterbi_path' WHERE name = 'eisner_ice_cream';

INSERT INTO checks
SELECT format('%s: %s, as %s', name, quantity, source), found, pg_temp.numbers(answers -> quantity),
       CASE WHEN source = 'published' THEN rounding WHEN name LIKE 'zucchini%' THEN 1e-7 ELSE 1e-10 * greatest(1, abs(found[1])) END
FROM cases, hmm_viterbi(obs, model) path, hmm_path_log_prob(obs, model, path) best, hmm_forward(obs, model) total,
     hmm_posterior(obs, model) posterior,
     LATERAL (VALUES ('published', published), ('hmmlearn', hmmlearn)) sources (source, answers),
     LATERAL (VALUES ('log_likelihood', ARRAY[total], 5e-5),
                     ('likelihood', ARRAY[exp(greatest(total, -700))], 5e-22),
                     ('viterbi_log_prob', ARRAY[best], 5e-4),
                     ('viterbi_prob', ARRAY[exp(greatest(best, -700))], 1e-12),
                     ('viterbi_path', pg_temp.from_zero(path)::float8[], 0),
                     ('posteriors', posterior, 5e-5),
                     ('filtered', hmm_filter(obs, model), 5e-5),
                     ('p_hot_day1', ARRAY[posterior[1][2]], 5e-4),
                     ('p_hot_day2', ARRAY[posterior[2][2]], 5e-4),
                     ('rates', (hmm_parameters(model)).rates, 2e-3),
                     ('segments', ARRAY(SELECT count(*)::float8 FROM hmm_segments(path)), 0),
                     ('steps_in_state_1', ARRAY[cardinality(array_positions(path, 2))::float8], 0)
             ) results (quantity, found, rounding)
WHERE answers ? quantity;
INSERT INTO checks SELECT 'known answers compared', ARRAY[count(*)], '{42}', 0 FROM checks;

INSERT INTO checks
SELECT format('%s: %s after %s updates', name, part, updates), pg_temp.numbers(fitted::jsonb -> part),
       pg_temp.numbers(hmmlearn -> format('after_%s_em', updates) -> part), 1e-9
FROM (SELECT name, hmmlearn, updates, hmm_baum_welch(obs, model, jsonb_build_object('max_iter', updates, 'tol', 0)) AS fitted
      FROM cases, unnest('{1,10}'::int[]) updates WHERE name = 'eisner_ice_cream' GROUP BY 1, 2, 3) fits,
     unnest('{start,transition,emission}'::text[]) part;

INSERT INTO checks
SELECT 'lambda_phage: a base a row gives the same path', array_agg(state ORDER BY step), (SELECT hmm_viterbi(obs, model) FROM cases WHERE name LIKE 'lambda%'), 0
FROM (SELECT step, hmm_state(base, model) OVER (ORDER BY step) AS state
      FROM cases, unnest(obs) WITH ORDINALITY o (base, step) WHERE name LIKE 'lambda%') steps;

-- The default options must find the best model whatever the seed.
INSERT INTO checks
SELECT format('earthquakes: log-likelihood and rates from seed %s', seed), log_likelihood || rates, '{-328.5275,13.13,19.71,29.71}', 0.006
FROM (SELECT seed, hmm_baum_welch(obs, 3, jsonb_build_object('emission', 'poisson', 'start', 'fitted', 'seed', seed)) AS model
      FROM (SELECT array_agg(count ORDER BY year) AS obs FROM sample.earthquakes) years, generate_series(0, 9) seed
      GROUP BY seed) fits, hmm_parameters(model);

-- Zucchini, MacDonald and Langrock give the stationary fit, whose BIC is lowest with three states.
INSERT INTO checks
SELECT format('earthquakes: stationary log-likelihood and BIC from seed %s', seed), ARRAY[log_likelihood, round(hmm_bic(model, 107) * 100) / 100],
       '{-329.4603,700.98}', 1e-4
FROM (SELECT seed, hmm_fit(count, 3, jsonb_build_object('emission', 'poisson', 'seed', seed) ORDER BY year) AS model
      FROM sample.earthquakes, generate_series(0, 9) seed GROUP BY seed) fits, hmm_parameters(model);

-- These optima come from direct maximisation with SciPy. The default tol stops a little short of them.
INSERT INTO checks
SELECT format('%s: %s, %s', name, quantity, options), found, expected, CASE WHEN options ? 'tol' THEN 2e-5 ELSE tolerance END
FROM (SELECT name, options, hmm_baum_welch(obs, 2, options || jsonb_build_object('emission', families) ORDER BY sequence)::jsonb AS model
      FROM (SELECT 'elk' AS name, '{gamma,von_mises}'::text[] AS families, animal AS sequence, array_agg(ARRAY[step_km, angle] ORDER BY n) AS obs
            FROM series.elk GROUP BY animal
            UNION ALL SELECT 'speed', '{gaussian,bernoulli}', block::text, array_agg(ARRAY[log_rt, correct] ORDER BY n)
            FROM series.speed GROUP BY block) sequences,
           unnest(ARRAY['{}', '{"seed": 1}', '{"tol": 1e-14, "max_iter": 1000}']::jsonb[]) options
      GROUP BY name, options) fits
JOIN (VALUES ('elk', '{log_likelihood}'::text[], '{-1892.97445}'::float8[], 5e-4), ('elk', '{columns,0,mean}', '{0.37378,3.24749}', 0.01),
             ('elk', '{columns,1,concentration}', '{0.59238,0.20799}', 0.002), ('speed', '{log_likelihood}', '{-296.10778}', 5e-5),
             ('speed', '{columns,0,mean}', '{5.52054,6.39176}', 1e-4), ('speed', '{columns,1,probability}', '{0.52793,0.90148}', 1e-4)
     ) known (name, quantity, expected, tolerance) USING (name),
     pg_temp.numbers(model #> quantity) found;

-- The light is exactly 0 in most rows. With two Gaussian states, hmmlearn has 85% of the occupancy right.
INSERT INTO checks
SELECT format('occupancy: the share of rows that the light gets right as %s', emission), ARRAY[avg((state - 1 = occupied)::int)], '{1}', wrong
FROM (SELECT emission, wrong, occupied, hmm_state(light, model) OVER (PARTITION BY emission ORDER BY ts) AS state
      FROM series.occupancy,
           (SELECT emission, wrong, hmm_fit(light, 2, jsonb_build_object('emission', emission) ORDER BY ts) AS model
            FROM series.occupancy, (VALUES ('gaussian', 0.16), ('gamma', 0.03)) v (emission, wrong) GROUP BY 1, 2) fits) labeled
GROUP BY emission, wrong;

-- Two states are known to part the vowels and the space from the consonants. In this text that is a summit, but
-- not the highest: a state that never repeats, and mostly emits the space, is likelier by a factor of e^617.
CREATE TEMP VIEW chapters AS SELECT string_to_array(text, NULL) AS obs FROM sample.alice_letters ORDER BY chapter;
CREATE TEMP TABLE vowels AS
SELECT (hmm_parameters(hmm_baum_welch(obs, init))).*
FROM chapters, (SELECT hmm_fit_labeled(obs, ARRAY(SELECT strpos(' aeiou', letter) > 0 FROM unnest(obs) letter),
                                       '{"pseudocount": 50}') AS init FROM chapters) counted;
INSERT INTO checks
SELECT 'alice_letters: the vowels and the space keep a state to themselves',
       ARRAY[count(*) FILTER (WHERE (emission[2][s] > emission[1][s]) = (strpos(' aeiou', symbols[s]) > 0))], '{27}', 0
FROM vowels, generate_subscripts(symbols, 1) s;
INSERT INTO checks
SELECT 'alice_letters: the default options find a model at least as likely',
       ARRAY[((hmm_parameters(hmm_baum_welch(obs, 2))).log_likelihood >= (SELECT log_likelihood FROM vowels))::int], '{1}', 0
FROM chapters;

CREATE TEMP TABLE sentences AS
SELECT split, array_agg(lower(word) ORDER BY position) AS words, array_agg(upos ORDER BY position) AS tags
FROM sample.ud_ewt_pos GROUP BY split, sentence;
CREATE TEMP TABLE tagger AS
SELECT hmm_fit_labeled(words, tags, '{"unknown": "missing"}') AS model FROM sentences WHERE split = 'dev';
INSERT INTO checks
SELECT 'ud_ewt_pos: the share of tags that are right is 0.82 or more', ARRAY[avg((tag = guess)::int)], '{1}', 0.18
FROM (SELECT tags, hmm_state_names(hmm_viterbi_batch(words, model) OVER (), model) AS guesses
      FROM sentences, tagger WHERE split = 'test') decoded, unnest(tags, guesses) t (tag, guess);

CREATE TEMP VIEW verdicts AS
SELECT name, error, tolerance, coalesce(array_dims(found) = array_dims(expected) AND error <= tolerance, false) AS holds
FROM checks, LATERAL (SELECT max(abs(x - y)) AS error FROM unnest(found, expected) pair (x, y)) largest;
SELECT * FROM verdicts ORDER BY name;
SELECT expect('hidden Markov models agree with the reference', count(*) = 0) FROM verdicts WHERE NOT holds;
DROP VIEW verdicts, chapters;
DROP TABLE checks, cases, vowels, sentences, tagger;
DROP FUNCTION pg_temp.numbers, pg_temp.from_zero;
RESET client_min_messages;
