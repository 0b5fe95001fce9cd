\set VERBOSITY default
\pset format unaligned
CREATE TABLE models (name text, model hmm_model);
INSERT INTO models VALUES
    ('categorical', hmm_categorical('{0.6,0.4}', '{{0.7,0.3},{0.4,0.6}}', '{{0.5,0.4,0.1},{0.1,0.3,0.6}}',
                                    ARRAY['normal', E'"cold"\n', 'étourdi 😵'], '{Healthy,Fever}', 'Missing')),
    ('counting', hmm_categorical('{1}', '{{1}}', '{{0.25,0.75}}')),
    ('diagonal', hmm_gaussian('{0.5,0.5}', '{{1,0},{5e-324,1}}', '{-1e300,0.1}', '{1e-300,0.30000000000000004}')),
    ('full', hmm_gaussian('{1}', '{{1}}', '{{0,0}}', '{{{4,1},{1,1}}}')),
    ('poisson', hmm_poisson('{0,1}', '{{0.9,0.1},{0.2,0.8}}', '{{0,1},{2.5,30}}', '{low,high}')),
    ('scores', hmm_scores('{0.5,0.5}', '{{0.9,0.1},{0.2,0.8}}'));
SELECT model FROM models;
SELECT p.* FROM models, hmm_parameters(model) p WHERE name IN ('counting', 'full', 'poisson');

-- Text and jsonb restore every bit.
SELECT model::jsonb::hmm_model = model FROM hmm_poisson('{1}', '{{1}}', '{{5e-324,1.7976931348623157e308}}') model;
SELECT count(*) FROM models WHERE model::text::hmm_model = model AND model::jsonb::hmm_model = model;
SELECT count(*) FROM models WHERE to_jsonb(hmm_parameters(model))::hmm_model = model;
SELECT (model::jsonb || '{"unknown": "missing", "symbols": [0, 1]}')::hmm_model FROM models WHERE name = 'counting';

-- Equal models are equal however they were written.
SELECT hmm_categorical('[0:0]={1}', '{{1}}', '{{0.25,0.75}}', ARRAY[1, 2]) = model FROM models WHERE name = 'counting';
SELECT count(DISTINCT model) FROM (VALUES
    (hmm_gaussian('{1}', '{{1}}', '{0}', '{2}')), (hmm_gaussian('{1}', '{{1}}', '{{-0}}', '{{2}}')),
    (hmm_gaussian('{1.01}', '{{0.99}}', '{0}', '{{{2}}}'))) v (model);
SELECT count(*) FROM (SELECT model FROM (TABLE models UNION ALL TABLE models) twice GROUP BY model) grouped;
SELECT count(*) FILTER (WHERE a.model < b.model) AS lt, count(*) FILTER (WHERE a.model <= b.model) AS le,
       count(*) FILTER (WHERE a.model <> b.model) AS ne, count(*) FILTER (WHERE a.model >= b.model) AS ge,
       count(*) FILTER (WHERE a.model > b.model) AS gt
FROM models a, models b;

-- Some editors begin a file with a byte-order mark.
SELECT (U&'\FEFF' || model::text)::hmm_model = model FROM models WHERE name = 'scores';

-- The recipe in the docs for editing a trained model leaves it unmarked.
SELECT trained.log_likelihood IS NOT NULL AS was_trained, edited.log_likelihood, edited.iterations, edited.unknown
FROM (SELECT hmm_baum_welch('{1,2,1}'::int[], 1) AS model) fitted, hmm_parameters(model) trained,
     hmm_parameters((model::jsonb - '{log_likelihood, iterations, converged}'::text[]
                     || '{"unknown": "missing"}')::hmm_model) edited;

-- A row that nearly sums to 1 is kept, or rescaled.
SELECT start, transition FROM hmm_parameters(hmm_scores('{0.5,0.5000000000001}', '{{0.49,0.49},{0,1.02}}'));

SELECT hmm_scores('{0.5,0.5}', '{{0.5,0.5},{0.5,0.25}}');
SELECT hmm_scores('{1.5,-0.5}', '{{1,0},{0,1}}');
SELECT hmm_scores('{1,0}', '{{1,0},{NaN,1}}');
SELECT hmm_scores('{1,0}', '{{1,NULL},{0,1}}');
SELECT hmm_scores('{1,0}', '{1,0,0,1}');
SELECT hmm_scores('{}', '{}');
SELECT hmm_scores('{1}', NULL);
SELECT hmm_scores('{1,0}', '{{1,0},{0,1}}', '{a,a}');
SELECT hmm_scores('{1,0}', '{{1,0},{0,1}}', '{a,NULL}');
SELECT hmm_categorical('{1}', '{{1}}', '{{0.5,0.5},{0.5,0.5}}');
SELECT hmm_categorical('{1}', '{{1}}', '{{0.5,0.5}}', ARRAY['a']);
SELECT hmm_categorical('{1}', '{{1}}', '{{1}}', unknown => 'skip');
SELECT hmm_gaussian('{1}', '{{1}}', '{0}', '{0}');
SELECT hmm_gaussian('{1}', '{{1}}', '{Infinity}', '{1}');
SELECT hmm_gaussian('{1}', '{{1}}', '{{0,0}}', '{1}');
SELECT hmm_gaussian('{1}', '{{1}}', '{{0,0}}', '{{{1,2},{2,1}}}');
SELECT hmm_gaussian('{1}', '{{1}}', '{{0,0}}', '{{{1,0.5},{0,1}}}');
SELECT hmm_poisson('{1}', '{{1}}', '{-1}');

\set VERBOSITY terse
SELECT text::hmm_model FROM (VALUES ('{"kind": "scores", "start": [1], "transition": [[1]], "rates": [1]}')) v (text);
SELECT text::hmm_model FROM (VALUES ('{"kind": "scores", "start": [1], "transitions": [[1]]}')) v (text);
SELECT text::hmm_model FROM (VALUES ('{"kind": "scores", "start": [1, 0], "transition": [[1, 0], [1]]}')) v (text);
SELECT text::hmm_model FROM (VALUES ('{"kind": "scores", "start": [1e999]}')) v (text);
SELECT text::hmm_model FROM (VALUES ('{"start": [1], "transition": [[1]]}')) v (text);
SELECT text::hmm_model FROM (VALUES ('{"kind": "scores", "start": [1] "transition": [[1]]}')) v (text);
SELECT text::hmm_model FROM (VALUES ('{"kind": "scores", "start": ["1"]}')) v (text);
SELECT text::hmm_model FROM (VALUES ('[1]')) v (text);

-- Limits.
SELECT sqlstate_of($$SELECT hmm_scores(array_fill(1.0 / 4097, '{4097}'), '{{1}}')$$),
       sqlstate_of($$SELECT hmm_poisson('{1}', '{{1}}', array_fill(1.0, '{1,16001}'))$$),
       sqlstate_of($$SELECT hmm_baum_welch(obs, 2, '{"covariance": "full"}') FROM array_fill(1.0, '{2,5000}') obs$$);

DROP TABLE models;
SELECT hmm_forward('{1}', '{1}', '{{1}}', '{{1}}');
SELECT used_the_expected_device();
