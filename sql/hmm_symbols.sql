-- How observations of any type are matched to a model's symbols. Each state emits only the symbol of its number.
\pset format unaligned
CREATE FUNCTION naming(symbols anyarray) RETURNS hmm_model LANGUAGE sql AS $$
    SELECT hmm_categorical(array_fill(1 / 3.0, '{3}'), array_fill(1 / 3.0, '{3,3}'), '{{1,0,0},{0,1,0},{0,0,1}}', symbols)
$$;

-- Decimals match by value, unless their exact text is a symbol.
SELECT hmm_viterbi('{1.0,3.0}', naming(ARRAY[1, 2, 3])) AS literal,
       hmm_viterbi(ARRAY[30.00, -2.50], naming(ARRAY[10, -2.5, 30])) AS numeric,
       hmm_viterbi(ARRAY[2, 1], naming('{1.0,2.00,x}'::text[])) AS integer,
       hmm_viterbi('{1.00,1.0,1,1.000}', naming('{1,1.0,1.00}'::text[])) AS exact_first;
SELECT hmm_viterbi('{v1.0}', naming('{v1,v2,v3}'::text[]));
SELECT hmm_viterbi('{1}', naming('{1.0,1.00,2}'::text[]));
SELECT hmm_viterbi('{01}', naming(ARRAY[1, 2, 3]));

-- A model made in one session serves another, whatever their settings.
SET datestyle = 'German';
SET timezone = 'Asia/Tokyo';
SET intervalstyle = 'iso_8601';
CREATE TABLE models AS
SELECT naming('{2024-01-02,2024-02-01,infinity}'::date[]) AS dates,
       naming('{2024-01-01 00:00Z,2024-01-01 09:00Z,2024-01-01 18:00Z}'::timestamptz[]) AS times,
       naming('{1 day,1 hour,1 year}'::interval[]) AS intervals;
SET datestyle = 'SQL, MDY';
SET timezone = 'America/New_York';
SET intervalstyle = 'sql_standard';
SELECT (hmm_parameters(dates)).symbols, (hmm_parameters(times)).symbols, (hmm_parameters(intervals)).symbols FROM models;
SELECT hmm_viterbi('{2024-02-01,2024-01-02}'::date[], dates) AS dates,
       hmm_viterbi('{2024-01-01 04:00}'::timestamptz[], times) AS times,
       hmm_state('1 year'::interval, intervals) OVER () AS intervals, '2024-02-01'::date AS own_style
FROM models;
SELECT (hmm_parameters(hmm_baum_welch('{2024-02-01,2023-12-31,2024-02-01}'::date[], 1))).symbols;
SELECT hmm_viterbi(ARRAY[md5('b')::uuid], naming(ARRAY[md5('a'), md5('b'), md5('c')]::uuid[]));

-- The arrays in pg_stats have no definite type.
CREATE TABLE analyzed AS SELECT generate_series(1, 3) AS n;
ANALYZE analyzed;
SELECT left(sqlstate_of(format($$SELECT %s FROM pg_stats WHERE tablename = 'analyzed'$$, call)), 2) AS class, call
FROM unnest(ARRAY['hmm_baum_welch(histogram_bounds, 2)',
                  'hmm_fit_labeled(histogram_bounds, ARRAY[1, 2, 1])',
                  'hmm_viterbi(histogram_bounds, naming(ARRAY[1, 2, 3]))',
                  'hmm_forward_batch(histogram_bounds, naming(ARRAY[1, 2, 3])) OVER ()',
                  'hmm_state(histogram_bounds, naming(ARRAY[1, 2, 3])) OVER ()']) call;

DROP TABLE models, analyzed;
DROP FUNCTION naming;
