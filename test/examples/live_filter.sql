CREATE TABLE before AS TABLE filters;
CALL catch_up();
SELECT expect('a call without new rows changes nothing', filters.model = before.model) FROM filters, before;

-- The filter over all days, with a missing value for the next one, gives the same probabilities.
SELECT expect('the filter has seen every day once', max(abs(start[state] - probabilities[130][state])) < 1e-9)
FROM (SELECT array_agg(temp_max ORDER BY day) AS obs
      FROM (SELECT '2015-01-01'::date + n FROM generate_series(0, 129) AS n) AS days (day) LEFT JOIN arrivals USING (day)) AS series,
     trained, hmm_filter(obs, trained.model) AS probabilities, filters, hmm_parameters(filters.model), generate_series(1, 3) AS state;
