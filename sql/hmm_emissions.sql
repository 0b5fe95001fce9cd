-- Mixtures, autoregressions, and tied and spherical covariances.
\pset format unaligned
\pset null NULL
SELECT hmm_mixture('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}', '{{0.3,0.7},{0.5,0.5}}', '{{-9,-5},{4,8}}', '{{1,1},{1,0.5}}',
                   '{low,high}') AS mixture,
       hmm_autoregressive('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}', '{-1,2}', '{{0.5,0.2},{-0.4,0}}', '{0.3,0.5}') AS lagged \gset
SELECT :'mixture' AS mixture, :'lagged' AS lagged;
SELECT kind, states, means, covariances FROM hmm_parameters(:'mixture');
SELECT hmm_viterbi('{-8,-5,NULL,7}', :'mixture'), hmm_viterbi('{0,0,-1,-1.5,2.6,1}', :'lagged');

-- With one state, the likelihoods can be written out. A step without its two earlier values emits nothing.
CREATE FUNCTION pg_temp.density(x float8, mean float8, variance float8) RETURNS float8
RETURN exp((x - mean) ^ 2 / variance / -2) / sqrt(2 * pi() * variance);
SELECT abs(hmm_forward('{1}', hmm_mixture('{1}', '{{1}}', '{{0.25,0.75}}', '{{0,3}}', '{{1,4}}'))
           - ln(0.25 * pg_temp.density(1, 0, 1) + 0.75 * pg_temp.density(1, 3, 4))) < 1e-14 AS mixes,
       abs(hmm_forward('{1,2,4,NULL,5,6}', hmm_autoregressive('{1}', '{{1}}', '{1}', '{{0.5,0.25}}', '{2}'))
           - ln(pg_temp.density(4, 1 + 0.5 * 2 + 0.25 * 1, 2))) < 1e-14 AS regresses;

-- Each kind is recovered from its own sample, with and without labels.
CREATE FUNCTION pg_temp.largest_error(fitted hmm_model, truth hmm_model) RETURNS float8 BEGIN ATOMIC
    SELECT max(abs(a::float8 - b::float8))
    FROM unnest('{transition,weights,means,covariances,intercepts,coefficients,variances}'::text[]) key,
         ROWS FROM (jsonb_path_query(fitted::jsonb -> key, 'strict $.** ? (@.type() == "number")'),
                    jsonb_path_query(truth::jsonb -> key, 'strict $.** ? (@.type() == "number")')) pairs (a, b);
END;
SELECT options, pg_temp.largest_error(hmm_baum_welch(numbers, 2, options), model) < 0.25 AS learned,
       pg_temp.largest_error(hmm_fit_labeled(numbers, path, options), model) < 0.25 AS counted
FROM (VALUES (:'mixture'::hmm_model, '{"emission": "mixture"}'::jsonb),
             (:'lagged', '{"emission": "autoregressive", "lags": 2}')) v (model, options),
     hmm_sample(model, 1500, 1)
GROUP BY model, options ORDER BY options;

-- Tied covariances are the pooled ones, and spherical ones the mean over the dimensions. The counts of free
-- parameters are those of hmmlearn.
SELECT covariance, model::jsonb -> 'covariance' AS remembered, (hmm_parameters(model)).covariances::numeric(5, 3)[],
       round((hmm_bic(model, 6) + 2 * (hmm_parameters(model)).log_likelihood) / ln(6)) AS parameters
FROM unnest('{diag,full,tied,spherical}'::text[]) covariance,
     LATERAL (SELECT hmm_fit_labeled('{{0,0},{2,0},{1,3},{10,10},{16,10},{13,13}}'::float8[], '{1,1,1,2,2,2}'::int[], options) AS model
              FROM jsonb_build_object('covariance', covariance) options) fitted;
SELECT (hmm_baum_welch('{0,1,5,7}'::float8[], hmm_gaussian('{1,0}', '{{0.5,0.5},{0,1}}', '{0,6}', '{1,1}'),
                       '{"covariance": "tied"}')::jsonb -> 'covariances' ->> 1)::numeric(5, 3) AS tied_from_init;
SELECT used_the_expected_device();

\set VERBOSITY terse
SELECT hmm_mixture('{1}', '{{1}}', '{0.5,0.5}', '{{0,1}}', '{{1,1}}');
SELECT hmm_mixture('{1}', '{{1}}', '{{0.5,0.6}}', '{{0,1}}', '{{1,1}}');
SELECT hmm_mixture('{1}', '{{1}}', '{{0.5,0.5}}', '{{0,1,2}}', '{{1,1,1}}');
SELECT hmm_mixture('{1}', '{{1}}', '{{0.5,0.5}}', '{{{0,0},{1,1}}}', '{{{{1,0},{0,1}},{{1,2},{2,1}}}}');
SELECT hmm_autoregressive('{1}', '{{1}}', '{0}', '{}', '{1}');
SELECT hmm_autoregressive('{1}', '{{1}}', '{0}', '{0.5}', '{0}');
SELECT hmm_forward('{{1,2},{3,4}}', :'lagged');
SELECT (:'lagged'::jsonb || '{"history": [1, 2, 3]}')::hmm_model;
SELECT (:'lagged'::jsonb || '{"covariance": "tied"}')::hmm_model;
SELECT hmm_baum_welch('{{1,2},{3,4}}'::float8[], 2, '{"emission": "autoregressive"}');
SELECT hmm_baum_welch('{1,2,NULL,3}'::float8[], 2, '{"emission": "autoregressive", "lags": 2}');
\set VERBOSITY default
SELECT hmm_baum_welch('{1,2}'::float8[], 2, '{"emission": "autoregressive", "lags": "2"}');
SELECT hmm_baum_welch('{1,2}'::float8[], 2, '{"tol": "1e-3"}');
\set VERBOSITY terse
SELECT hmm_baum_welch('{1,2}'::float8[], 2, '{"components": 3}');
SELECT hmm_baum_welch('{1,2}'::float8[], 2, '{"emission": "mixture", "components": 0}');
SELECT hmm_baum_welch('{1,2}'::float8[], :'mixture'::hmm_model, '{"components": 3}');
