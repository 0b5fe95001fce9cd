-- Scoring single steps, carrying on, and forecasting.
\pset format unaligned
\pset null NULL
SELECT hmm_categorical('{0.6,0.4}', '{{0.7,0.3},{0.4,0.6}}', '{{0.5,0.4,0.1,0},{0.1,0.3,0.6,0}}',
                       '{normal,cold,dizzy,dead}'::text[], '{Healthy,Fièvre}') AS health,
       hmm_gaussian('{1,0}', '{{0.5,0.5},{0,1}}', '{{0,10},{4,10}}', '{{1,2},{3,2}}') AS normal,
       hmm_autoregressive('{1}', '{{1}}', '{1}', '{{0.5,0.25}}', '{2}') AS lagged \gset

-- The first step has the probability 0.6 * 0.5 + 0.4 * 0.1. Nothing can be conditioned on an impossible step.
SELECT patient, t, feels, exp(hmm_step_log_prob(feels, :'health') OVER (PARTITION BY patient ORDER BY t))::numeric(7, 6)
FROM (VALUES (1, '{normal,cold,NULL,dizzy}'::text[]), (2, '{normal,dead,cold}')) v (patient, obs),
     unnest(obs) WITH ORDINALITY u (feels, t)
ORDER BY patient, t;
SELECT abs(sum(score) - hmm_forward(array_agg(x ORDER BY t), :'lagged')) < 1e-9 AS adds_up, count(score)
FROM (SELECT t, x, hmm_step_log_prob(x, :'lagged') OVER (ORDER BY t ROWS UNBOUNDED PRECEDING) AS score
      FROM hmm_sample(:'lagged', 5000, 1), unnest(numbers) WITH ORDINALITY u (x, t)) scored;
SELECT used_the_expected_device();

-- After "normal" the states have the probabilities 30/34 and 4/34, and one transition follows.
SELECT start::numeric(7, 6)[], states FROM hmm_parameters(hmm_advance('{normal}', :'health'));
SELECT hmm_advance('{}', :'health') = :'health' AS unchanged, hmm_advance('{dead}', :'health') AS impossible;
SELECT obs, hmm_advance(obs, hmm_advance('{7}', :'lagged'))::jsonb -> 'history' AS history
FROM (VALUES ('{}'::float8[]), ('{1}'), ('{1,2,3}'), ('{NULL,3}'), ('{1,NULL}')) v (obs);
-- A state of probability e^-1250 comes back, as it does in one call. A new start replaces what is kept of it.
SELECT lost::jsonb -> 'log_start' -> 0 BETWEEN '-1246' AND '-1245' AS is_kept,
       (hmm_parameters(hmm_advance(zeros, lost))).start::numeric(3, 2)[] AS in_two_calls,
       (hmm_parameters(hmm_advance('{0,0,50}' || zeros, model))).start::numeric(3, 2)[] AS in_one_call,
       (hmm_viterbi(zeros, lost))[1] AS first_state, (lost::jsonb || '{"start": [1, 0]}')::hmm_model = model AS is_reset
FROM hmm_gaussian('{1,0}', '{{0.99,0.01},{0,1}}', '{0,50}', '{1,1}') model, hmm_advance('{0,0,50}', model) lost,
     array_fill(0, '{20}') zeros;
SELECT (hmm_parameters(hmm_advance('{1}', hmm_baum_welch('{1,2,4}'::float8[], 1)))).log_likelihood;

SELECT step, state_probs::numeric(4, 3)[], mean, variance, symbol_probs::numeric(4, 3)[] FROM hmm_forecast(:'health', 2);
SELECT * FROM hmm_forecast(:'normal', 3);
SELECT * FROM hmm_forecast(hmm_advance('{4,8}', :'lagged'), 3);
SELECT * FROM hmm_forecast(hmm_scores('{1,0}', '{{0,1},{1,0}}'), 2);
SELECT count(*) FROM hmm_forecast(:'normal', 0);

-- One Gaussian has two parameters. Its fit to 1 and 3 has the variance 1.
SELECT abs(hmm_bic(hmm_baum_welch('{1,3}'::float8[], 1), 2) - (2 * ln(2) + 2 * (ln(2 * pi()) + 1))) < 1e-12 AS bic;
SELECT hmm_state_name(2, :'health'), hmm_state_name(2, :'normal') AS unnamed, hmm_state_name(NULL, :'health') AS none;

SELECT * FROM hmm_forecast(hmm_advance('{4}', :'lagged'), 1);
SELECT hmm_bic(:'normal', 10);
\set VERBOSITY terse
SELECT * FROM hmm_forecast(hmm_advance('{1}', hmm_autoregressive('{1}', '{{1}}', '{0}', '{10}', '{1}')), 500);
SELECT * FROM hmm_forecast(:'normal', -1);
SELECT hmm_bic(hmm_baum_welch('{1,3}'::float8[], 1), 0);
SELECT hmm_state_name(3, :'health');
SET shoal.memory_limit = '64MB';
SELECT sqlstate_of(format('SELECT count(*) FROM hmm_forecast(%L, 2000000000)', :'normal'));
