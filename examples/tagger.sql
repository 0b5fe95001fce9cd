-- Tags words with their parts of speech, including words that training never saw.
-- scripts/with-server psql -f examples/tagger.sql
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE;
RESET client_min_messages;

-- These sentences are made up and model-labelled. Put a real corpus into this table for real work.
CREATE TABLE corpus AS
SELECT string_to_array(words, ' ') AS words, string_to_array(tags, ' ') AS tags
FROM (VALUES ('the dog barked loudly', 'DET NOUN VERB ADV'),
             ('a nervous dog followed the farmers', 'DET ADJ NOUN VERB DET NOUN'),
             ('Maria quickly opened the letters', 'PROPN ADV VERB DET NOUN'),
             ('the station is enormous', 'DET NOUN AUX ADJ'),
             ('a farmer is painting the fence', 'DET NOUN AUX VERB DET NOUN'),
             ('Omar is reading in the garden', 'PROPN AUX VERB ADP DET NOUN'),
             ('curious birds landed in Lisbon', 'ADJ NOUN VERB ADP PROPN'),
             ('the question is slowly changing', 'DET NOUN AUX ADV VERB')) AS sentences (words, tags);

-- A rare word is replaced by its class, in training too. So the model learns how the unseen words of each class behave.
CREATE TABLE common_words AS SELECT word FROM corpus, unnest(words) AS word GROUP BY word HAVING count(*) > 1;
ALTER TABLE common_words ADD PRIMARY KEY (word);

CREATE FUNCTION word_class(word text) RETURNS text IMMUTABLE
RETURN '<' || CASE WHEN word ~ '[0-9]' THEN 'number'
                   WHEN word ~ '^[[:upper:]]' THEN 'capital'
                   ELSE coalesce(substring(word FROM '(ing|ed|ly|tion|ment|ous|ive|able|al|er|est|y|s)$'), 'other') END || '>';

CREATE FUNCTION symbols_of(words text[]) RETURNS text[] STABLE
RETURN ARRAY(SELECT coalesce(common_words.word, word_class(given.word))
             FROM unnest(words) WITH ORDINALITY AS given (word, place) LEFT JOIN common_words USING (word) ORDER BY place);

-- A class that training never met counts as missing, and gets its tag from its neighbours.
CREATE TABLE tagger AS
SELECT hmm_fit_labeled(symbols_of(words), tags, '{"unknown": "missing", "pseudocount": 0.01}') AS model FROM corpus;

CREATE FUNCTION tags_of(words text[]) RETURNS text[] STABLE
RETURN (SELECT hmm_state_names(hmm_viterbi(symbols_of(words), model), model) FROM tagger);

SELECT word, symbol, tag
FROM string_to_array('Ingrid gently folded the marvellous maps', ' ') AS words,
     unnest(words, symbols_of(words), tags_of(words)) AS tagged (word, symbol, tag);
