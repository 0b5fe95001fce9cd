-- A database whose encoding lacks a character of a name can still print the model, and so dump it.
\pset format unaligned
\set original :DBNAME
CREATE DATABASE shoal_latin1 TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C';
\connect shoal_latin1
SET client_encoding = 'UTF8';
SET client_min_messages = warning;
CREATE EXTENSION pg_shoal CASCADE;
CREATE TABLE models AS
SELECT '{"kind": "categorical", "states": ["\u20ac", "é"], "symbols": ["\ud83d\ude35", "ü"], "start": [0.5, 0.5],
         "transition": [[0.5, 0.5], [0.5, 0.5]], "emission": [[1, 0], [0, 1]]}'::hmm_model AS model;
COPY models TO STDOUT;
SELECT model::text::hmm_model = model AS is_restored, hmm_state_names(hmm_viterbi('{ü}', model) || NULL::int, model)
FROM models;
\connect :original
DROP DATABASE shoal_latin1 WITH (FORCE);
