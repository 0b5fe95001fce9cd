-- A model of each kind as version 1 of the format has it, in COPY's text and binary forms.
-- Every later release must read these files, so they are never rewritten.
\pset format unaligned
CREATE TEMP TABLE from_text (name text, model hmm_model);
CREATE TEMP TABLE from_binary (LIKE from_text);
CREATE TEMP TABLE texts (name text, form text);
CREATE TEMP TABLE bytes (name text, form bytea);
\copy from_text FROM 'test/fixtures/hmm_models_v1.tsv' (ENCODING 'UTF8')
\copy texts FROM 'test/fixtures/hmm_models_v1.tsv' (ENCODING 'UTF8')
\copy from_binary FROM 'test/fixtures/hmm_models_v1.bin' (FORMAT binary)
\copy bytes FROM 'test/fixtures/hmm_models_v1.bin' (FORMAT binary)
-- Release 0.2.0 added these kinds to the same version.
\copy from_text FROM 'test/fixtures/hmm_models_0.2.0.tsv' (ENCODING 'UTF8')
\copy texts FROM 'test/fixtures/hmm_models_0.2.0.tsv' (ENCODING 'UTF8')
\copy from_binary FROM 'test/fixtures/hmm_models_0.2.0.bin' (FORMAT binary)
\copy bytes FROM 'test/fixtures/hmm_models_0.2.0.bin' (FORMAT binary)
-- Release 0.3.0 added columns, fixed parts, floored states and starts beyond the range of float8.
\copy from_text FROM 'test/fixtures/hmm_models_0.3.0.tsv' (ENCODING 'UTF8')
\copy texts FROM 'test/fixtures/hmm_models_0.3.0.tsv' (ENCODING 'UTF8')
\copy from_binary FROM 'test/fixtures/hmm_models_0.3.0.bin' (FORMAT binary)
\copy bytes FROM 'test/fixtures/hmm_models_0.3.0.bin' (FORMAT binary)

SELECT name, t.model = b.model AS read_alike, b.model::text = texts.form AS same_text,
       hmm_model_send(t.model) = bytes.form AS same_bytes,
       hmm_forward(obs::text[], b.model)::numeric(10, 6) AS log_likelihood
FROM (VALUES ('categorical', '{normal,unheard,étourdi}'), ('diagonal gaussian', '{0}'), ('full gaussian', '{{1,NULL}}'),
             ('poisson', '{{0,2}}'), ('scores', '{{-1,0},{-2,0}}'),
             ('tied gaussian', '{{1,NULL}}'), ('spherical gaussian', '{{1,NULL}}'), ('diagonal mixture', '{1}'),
             ('full mixture', '{{1,NULL}}'), ('autoregressive', '{2,1}'), ('columns', '{{1,-2,0.5,3,1,2}}'),
             ('floored', '{0}'), ('advanced', '{0,0}')) sequences (name, obs)
JOIN from_text t USING (name) JOIN from_binary b USING (name) JOIN texts USING (name) JOIN bytes USING (name)
ORDER BY name;
SELECT used_the_expected_device();

-- A table holds the same bytes, and reading them checks them as input is checked.
BEGIN;
CREATE CAST (bytea AS hmm_model) WITHOUT FUNCTION;
SELECT count(*) FROM bytes JOIN from_text USING (name) WHERE form::hmm_model::text = model::text;
SELECT sqlstate_of(format('SELECT hmm_parameters(%L::bytea::hmm_model)', damaged))
FROM bytes, unnest(ARRAY[set_byte(form, 0, 2), substr(form, 1, 40), form || '\x00', set_byte(form, 19, 64)]) damaged
WHERE name = 'scores';
ROLLBACK;
